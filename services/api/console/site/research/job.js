// One cohort job: its progress, its definition, its counts and its rows.

import { get, pieces, post, request } from '../api.js';
import { aside, badge, card, padded, table, terms } from '../kit/blocks.js';
import { button } from '../kit/controls.js';
import { el, fill } from '../kit/dom.js';
import { download } from '../kit/download.js';
import { capitalised, day, dotted, figure, sentence, shortId, words } from '../kit/format.js';
import { follow, isOpen } from '../kit/jobs.js';
import { empty, loaded, notice } from '../kit/states.js';

const [MOST_ROWS, MOST_CODES] = [50, 6];

/** @param {Job} first @param {() => void} onChange @param {(job: Job) => void} reopen @returns {Child} */
export function jobView(first, onChange, reopen) {
  const [path, progress, actions] = [`/v1/jobs/${first.id}`, el('div', { role: 'status' }), el('div', 'row')];
  const outcome = loaded('stack', async () => {
    onChange();
    fill(actions, isOpen(first) && button('Cancel', () => post(`${path}/cancel`), 'small'));
    const job = await follow(first, progress);
    if (isOpen(job)) return undefined;
    const isWhole = job.state === 'succeeded';
    fill(actions, !isWhole && button('Resume', async () => reopen(await post(`${path}/resume`)), 'small'));
    if (job !== first) onChange();
    if (!isWhole) return notice('warning', sentence(job.error ?? 'the job was stopped before it had read every chart'));
    /** @type {Counts} */
    const counts = await get(`${path}/counts`);
    return [countsCard(counts), !counts.privacy && rowsCard(path)];
  });
  return [card('Job', [aside(el('span', 'mono', first.id)), actions], padded(progress)), outcome];
}

/** @param {{status?: string | null, values?: unknown[]}} answer @returns {Child} */
function valueOf({ status, values = [] }) {
  if (status !== 'answered') return badge(status ? 'plain' : 'danger', words(status ?? 'error'));
  return values.map((value) => (typeof value === 'boolean' ? (value ? 'Yes' : 'No') : value)).join(', ') || 'Answered';
}

/** @param {Counts} counts @returns {HTMLElement} */
function countsCard({ patients, groups, others, definition, privacy }) {
  const { question, criteria, considered, as_of: cut } = definition;
  const cells = [
    ...groups.map((group) => ({ answer: valueOf(group), count: group.patients })),
    ...(others ? [{ answer: 'Answers too rare to show', count: others }] : []),
  ];
  const met = criteria.map(({ text, understood, codes }) => {
    const named = codes.slice(0, MOST_CODES).map(({ code }) => code);
    const more = codes.length > MOST_CODES ? ` and ${codes.length - MOST_CODES} more` : '';
    return el(
      'div',
      '',
      capitalised(text),
      aside(dotted(understood !== text && understood, named.length > 0 && `codes met: ${named.join(', ')}${more}`)),
    );
  });
  const sizes = {
    'In the cohort': patients === null ? '1 to 10' : figure(patients),
    'Charts read': considered && figure(considered),
  };
  return card(
    'Counts',
    aside(privacy ? `Differentially private, ε = ${privacy.epsilon}` : 'Cells of 1 to 10 are suppressed'),
    padded(
      terms(sizes, 'figures'),
      terms({
        Cohort: definition.cohort,
        Criteria: met.length > 0 && met,
        Question: question,
        'As of': cut && day(cut),
      }),
    ),
    cells.length > 0 &&
      table('Counts', cells, [
        ['Answer', ({ answer }) => answer],
        ['Patients', ({ count }) => figure(count), 'number'],
        ['Share', ({ count }) => el('progress', { value: count, max: patients, 'aria-label': 'Share' }), 'half'],
      ]),
  );
}

/** @param {string} path @returns {HTMLElement} */
function rowsCard(path) {
  const list = loaded('', async () => {
    /** @type {CohortRow[]} */
    const rows = [];
    for await (const line of pieces(await request(`${path}/results`), '\n')) {
      if (rows.push(JSON.parse(line)) > MOST_ROWS) break;
    }
    if (!rows.length) return empty('No patient meets the criteria');
    return [
      table('Results', rows.slice(0, MOST_ROWS), [
        ['Patient', ({ patient }) => shortId(patient), 'mono'],
        ['Value', valueOf],
        ['Answer', ({ text, error }) => text ?? error, 'wide muted'],
      ]),
      rows.length > MOST_ROWS && padded(aside(`These are the first ${MOST_ROWS}. The downloads have them all.`)),
    ];
  });
  /** @param {string} format */
  const saver = (format) =>
    button(format.toUpperCase(), () => download(`cohort.${format}`, `${path}/results?format=${format}`), 'small');
  return card('Results', [aside('Pseudonymised, and still patient data'), saver('csv'), saver('ndjson')], list);
}
