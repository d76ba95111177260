// Saying who is in a cohort, and what to ask of each of them.

import { post } from '../api.js';
import { card } from '../kit/blocks.js';
import { button, field, form, select, submit } from '../kit/controls.js';
import { el, icon } from '../kit/dom.js';

/** @typedef {{view: HTMLElement, text: HTMLInputElement, sense: HTMLSelectElement}} Criterion */

/** @param {(job: Job) => void} onStarted @returns {HTMLElement} */
export function builder(onStarted) {
  /** @type {Set<Criterion>} */
  const criteria = new Set();
  const rows = el('div', 'stack tight');
  /** @param {string} [placeholder] @returns {HTMLElement} */
  function addCriterion(placeholder) {
    const text = el('input', { class: 'grow', placeholder, maxlength: 1000, 'aria-label': 'Criterion' });
    const sense = select([
      ['include', 'Include'],
      ['exclude', 'Exclude'],
    ]);
    sense.ariaLabel = 'Include or exclude';
    const remove = () => {
      criteria.delete(criterion);
      criterion.view.remove();
      adder.focus();
    };
    const remover = button(icon('close'), remove, { class: 'quiet square', 'aria-label': 'Remove this criterion' });
    const criterion = { text, sense, view: el('div', 'row whole', sense, text, remover) };
    criteria.add(criterion);
    rows.append(criterion.view);
    return text;
  }
  const adder = button('Add a criterion', () => addCriterion().focus(), 'small');
  const joining = select([
    ['all', 'All of the included criteria'],
    ['any', 'Any of the included criteria'],
  ]);
  const [least, most] = [0, 1].map(() => el('input', { type: 'number', min: 0, max: 130 }));
  const sex = select([
    ['', 'Any'],
    ['female', 'Female'],
    ['male', 'Male'],
  ]);
  const [question, cut] = [el('input', { placeholder: 'What was the last A1c?' }), el('input', { type: 'date' })];

  async function start() {
    /** @param {string} wanted */
    const given = (wanted) =>
      [...criteria].filter(({ sense, text }) => sense.value === wanted && text.value.trim()).map(criterionOf);
    const all = [
      given('include').length > 0 && { [joining.value]: given('include') },
      ...given('exclude').map((not) => ({ not })),
      (least.value || most.value) && { age: { least: numberIn(least), most: numberIn(most) } },
      sex.value && { sex: sex.value },
    ].filter(Boolean);
    const [where, asked] = [all.length ? { all } : undefined, question.value.trim() || undefined];
    if (!where && !asked) throw new Error('give a criterion, a question, or both');
    onStarted(await post('/v1/jobs', { question: asked, where, as_of: cut.value || undefined }));
  }
  addCriterion('diabetes with last A1c above 7');
  const fields = [
    field('A patient must meet', joining),
    rows,
    el('div', 'row', adder, el('small', 'muted', 'A description, or a yes-or-no question')),
    el('div', 'thirds', field('Age from', least), field('Age to', most), field('Sex', sex)),
    field('Question for each patient', question, 'Left empty, the job only finds who is in the cohort.'),
    el('div', 'fields', field('As of (optional)', cut), submit('Start the job')),
  ];
  return card('New cohort', '', form('padded stack', start, fields));
}

/** @param {HTMLInputElement} input @returns {number | undefined} */
const numberIn = (input) => (input.value ? input.valueAsNumber : undefined);

/** @param {Criterion} criterion @returns {object} */
function criterionOf({ text }) {
  const words = text.value.trim();
  return words.endsWith('?') ? { question: words } : { describe: words };
}
