// Everything in the chart, day by day.

import { get, query } from '../api.js';
import { button, choices } from '../kit/controls.js';
import { add, el } from '../kit/dom.js';
import { clock, day, figure, words } from '../kit/format.js';
import { emptyCard, load } from '../kit/states.js';
import { entryRow } from './entries.js';

const LANES = ['visits', 'problems', 'drugs', 'results', 'procedures', 'notes'];

/** @type {Record<string, string>} */
const KINDS = {
  encounter: 'Visit',
  drug_order: 'Ordered',
  drug_given: 'Given',
  drug_dispensed: 'Dispensed',
  drug_reported: 'Reported',
};

/** @param {Chart} chart @returns {HTMLElement} */
export function timelineTab(chart) {
  const content = el('div', 'stack');
  /** @param {string} lane */
  const show = (lane) => load(content, () => days(chart, lane));
  show('');
  const lanes = choices('Show', [['', 'Everything'], ...LANES.map(option)], show);
  return el('div', 'stack', lanes, content);
}

/** @param {string} lane @returns {[string, string]} */
const option = (lane) => [lane, words(lane)];

/** @param {Chart} chart @param {string} lane @returns {Promise<Child>} */
async function days(chart, lane) {
  const [all, count] = [el('div', 'card timeline'), el('span', 'muted')];
  let [skip, lastDay, rows] = [0, '', el('ul')];
  const more = button('Show earlier', next);
  async function next() {
    /** @type {{entries: Entry[], total: number}} */
    const { entries, total } = await get(`${chart.path}/timeline${query({ lane, skip })}`);
    for (const entry of entries) {
      if (day(entry.time) !== lastDay) {
        [lastDay, rows] = [day(entry.time), el('ul', 'rows')];
        add(all, el('div', 'day', el('h2', '', lastDay), rows));
      }
      const kind = entry.kind ?? 'note';
      // A date that needs explaining, or a span of time, is given in full.
      const when = / to |ended|^noted|^at the visit/.test(entry.when) ? entry.when : clock(entry.time);
      add(rows, entryRow(chart, entry, el('span', `kind ${kind}`, KINDS[kind] ?? words(kind)), when));
    }
    skip += entries.length;
    count.textContent = `${figure(skip)} of ${figure(total)}`;
    more.hidden = skip >= total;
  }
  await next();
  return skip ? [all, el('div', 'row', more, count)] : emptyCard('Nothing of this kind is recorded');
}
