// A chart's records and alerts, as the tabs show them.

import { aside, badge } from '../kit/blocks.js';
import { button } from '../kit/controls.js';
import { el, icon } from '../kit/dom.js';
import { capitalised, words } from '../kit/format.js';
import { notice } from '../kit/states.js';
import { showSource } from './source.js';

const WITHIN_A_DAY = /^(\d+ \w+ \d+) (\d\d:\d\d) to \1 (\d\d:\d\d)$/;
const GRAVE = ['allergy', 'contraindication', 'critical', 'interaction'];

/** @param {Flag | null} flag @returns {Child} */
export const flagOf = (flag) => flag && badge(flag === 'critical' ? 'danger' : 'warning', words(flag));

/** @param {Alert} alert @returns {HTMLElement} */
export const alertOf = ({ kind, text }) =>
  notice(GRAVE.includes(kind) ? 'danger' : 'warning', el('strong', '', `${words(kind)}. `), capitalised(text));

/** One button for each cited memory. @param {Chart} chart @param {Citation[]} citations @param {string} about @returns {HTMLElement} */
export function sourceButtons(chart, citations, about) {
  const distinct = [...new Map(citations.map((citation) => [citation.memory, citation])).values()];
  const attributes = { class: 'quiet square', 'aria-label': `Source: ${about}`, title: 'Open the source' };
  return el(
    'span',
    'sources',
    distinct.map((citation) => button(icon('source'), () => showSource(chart, citation), attributes)),
  );
}

/** @param {Chart} chart @param {Entry} entry @param {Child} [lead] @param {string} [when] @returns {HTMLElement} */
export function entryRow(chart, entry, lead, when = entry.when) {
  // The badge says it.
  const detail = entry.flag ? entry.detail.replace(`, ${entry.flag}`, '') : entry.detail;
  const qualifiers = entry.qualifiers.map((qualifier) => badge('plain', capitalised(qualifier)));
  const line = [el('strong', '', entry.label), qualifiers, el('span', '', detail), flagOf(entry.flag)];
  return el(
    'li',
    '',
    lead,
    el('div', 'grow', el('div', 'said', line), entry.remark && aside(capitalised(entry.remark))),
    el('span', 'when', when.replace(WITHIN_A_DAY, lead ? '$2 to $3' : '$1 $2 to $3')),
    sourceButtons(chart, entry.citations, entry.label),
  );
}
