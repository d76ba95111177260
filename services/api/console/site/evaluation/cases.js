// Single cases: what was asked, what was expected, and what came.

import { badge, padded, terms } from '../kit/blocks.js';
import { button } from '../kit/controls.js';
import { add, el } from '../kit/dom.js';
import { dotted, words } from '../kit/format.js';
import { suiteName } from './figures.js';

const AT_ONCE = 50;

/** @type {Record<string, Tone>} */
const CHANGES = { broke: 'danger', mended: 'good', still_failing: 'warning' };

/** @param {CaseChange[]} cases @returns {HTMLElement} */
export function caseList(cases) {
  const [list, rest] = [el('div', 'routes'), [...cases]];
  const more = padded(el('div', '', button('Show more', showMore)));
  function showMore() {
    add(list, rest.splice(0, AT_ONCE).map(caseRow));
    more.hidden = !rest.length;
  }
  showMore();
  return el('div', '', list, more);
}

/** @param {CaseChange} change @returns {HTMLElement} */
function caseRow({ suite, change, before, after }) {
  const title = [
    change && badge(CHANGES[change], words(change)),
    el('span', 'grow clipped', after.question),
    el('span', 'muted', dotted(suiteName(suite), words(after.kind))),
  ];
  const outcomes = before ? { Before: before.got, After: after.got } : { Got: after.got };
  const whole = terms({
    Case: el('span', 'mono', after.id),
    Input: after.question,
    Expected: after.expected,
    ...outcomes,
    Fault: after.why || before?.why,
  });
  return el('details', '', el('summary', '', title), padded(whole));
}
