// An ingest report.

import { badge, card, padded, table, terms } from '../kit/blocks.js';
import { el } from '../kit/dom.js';
import { capitalised, counted, figure } from '../kit/format.js';

const MOST_LISTED = 200;

/** @param {string} title @param {IngestReport} report @returns {HTMLElement} */
export function report(title, { patients, stored, unchanged, waiting, held, rejected, unread, skipped }) {
  const problems = [
    ...rejected.map((problem) => ({ ...problem, state: badge('danger', 'Rejected') })),
    ...held.map((problem) => ({ ...problem, state: badge('warning', 'Held') })),
    ...unread.map((problem) => ({ ...problem, state: badge('plain', 'Not read') })),
  ];
  const counts = {
    Patients: patients,
    Stored: stored,
    Unchanged: unchanged,
    Waiting: waiting,
    Held: held.length,
    Rejected: rejected.length,
  };
  const passedOver = Object.entries(skipped).map(([type, count]) => `${type} (${figure(count)})`);
  const isPending = waiting + held.length + rejected.length > 0;
  return card(
    title,
    isPending
      ? el('a', { href: '#/pending' }, 'Review pending records')
      : badge(problems.length ? 'warning' : 'good', problems.length ? 'Partly read' : 'All taken in'),
    padded(
      terms(Object.fromEntries(Object.entries(counts).map(([name, count]) => [name, figure(count)])), 'figures'),
      passedOver.length > 0 && el('p', 'muted', `Skipped, as types that are not read: ${passedOver.join(', ')}.`),
    ),
    problems.length > 0 &&
      table('Problems', problems.slice(0, MOST_LISTED), [
        ['Outcome', ({ state }) => state],
        ['Record', ({ source }) => source, 'mono'],
        ['Reason', ({ reason }) => capitalised(reason), 'wide'],
      ]),
    problems.length > MOST_LISTED &&
      padded(el('p', 'muted', `And ${counted(problems.length - MOST_LISTED, 'more record')}.`)),
  );
}
