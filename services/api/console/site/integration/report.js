// An ingest report.

import { badge, card, padded, table, terms } from '../kit/blocks.js';
import { el } from '../kit/dom.js';
import { capitalised, counted, figure } from '../kit/format.js';

const MOST_LISTED = 200;

/**
 * A file's name may hold patient data, so it is never sent, and the server calls every upload "the request".
 * @param {string} text A place such as "the request line 3", or a message that begins with one.
 * @param {string} [file] Its name, which only the page that sent it knows. @returns {string}
 */
export const placed = (text, file = 'uploaded file') => text.replace(/^the request\b/, () => file);

/** @param {string} title @param {IngestReport} report @param {string} [file] @returns {HTMLElement} */
export function report(title, { patients, stored, unchanged, waiting, held, rejected, unread, skipped }, file) {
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
        ['Record', ({ source }) => placed(source, file), 'mono'],
        ['Reason', ({ reason }) => capitalised(reason), 'wide'],
      ]),
    problems.length > MOST_LISTED &&
      padded(el('p', 'muted', `And ${counted(problems.length - MOST_LISTED, 'more record')}.`)),
  );
}
