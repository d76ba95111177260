// Answers that clinicians flagged, and what becomes of each.

import { get, post } from '../api.js';
import { openChart } from '../care/open.js';
import { aside, card, padded, terms } from '../kit/blocks.js';
import { button, field } from '../kit/controls.js';
import { el } from '../kit/dom.js';
import { moment } from '../kit/format.js';
import { emptyCard, loaded, toast } from '../kit/states.js';

/** @returns {HTMLElement} */
export const reviewPage = () =>
  loaded('stack', async (reload) => {
    /** @type {{feedback: Feedback[]}} */
    const { feedback } = await get('/v1/feedback');
    const none = () => emptyCard('Nothing to review', 'An answer that a clinician flags waits here.');
    return feedback.length ? feedback.map((one) => flagged(one, reload)) : none();
  });

/** @param {Feedback} feedback @param {() => unknown} reload @returns {HTMLElement} */
function flagged({ id, patient, question, answer, comment, correction, by, at }, reload) {
  const right = el('textarea', { rows: 2, autocomplete: 'off', spellcheck: 'false' }, correction);
  /** @param {string} label @param {string} decision @param {string} outcome @param {string} [style] */
  const decider = (label, decision, outcome, style) =>
    button(
      label,
      async () => {
        await post(`/v1/patients/${patient}/feedback/${id}/review`, { decision, correction: right.value || undefined });
        toast('good', outcome);
        await reload();
      },
      style,
    );
  return card(
    question,
    [aside(`${by}, ${moment(at)}`), button('Open the chart', () => openChart({ id: patient }), 'small')],
    padded(
      terms({ 'It answered': answer, 'What is wrong': comment }),
      field('The right answer', right),
      el(
        'div',
        'row',
        decider('Make it an evaluation case', 'evaluation_case', 'Kept as an evaluation case.', 'primary'),
        decider('Use it for training', 'training_example', 'Kept as a training example.'),
        decider('Dismiss', 'dismissed', 'Dismissed.', 'quiet'),
      ),
    ),
  );
}
