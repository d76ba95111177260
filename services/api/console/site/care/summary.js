// The patient on one screen, and the profiles below it.

import { get } from '../api.js';
import { aside, badge, card, padded } from '../kit/blocks.js';
import { el } from '../kit/dom.js';
import { words } from '../kit/format.js';
import { loaded } from '../kit/states.js';
import { alertOf, entryRow, sourceButtons } from './entries.js';

const LEFT_OUT =
  'Left out above: resolved problems, symptoms, past drugs, normal and older results, procedures, vaccines and notes. The timeline has them.';

/** @param {Chart} chart @returns {HTMLElement} */
export function summaryTab(chart) {
  const { alerts, problems, drugs, abnormal, last_visit: visit } = chart.overview;
  /** @param {string} title @param {Entry[]} entries @param {string} none */
  const list = (title, entries, none) =>
    card(
      title,
      '',
      entries.length
        ? el(
            'ul',
            'rows',
            entries.map((entry) => entryRow(chart, entry)),
          )
        : padded(el('p', 'muted', none)),
    );
  const left = [
    list('Active problems', problems, 'None recorded.'),
    list('Last visit', visit ? [visit] : [], 'None recorded.'),
  ];
  const right = [
    list('Current drugs', drugs, 'None recorded.'),
    list('Abnormal at last measurement', abnormal, 'None among the results that have a range.'),
  ];
  return el(
    'div',
    'stack',
    alerts.length > 0 && el('div', 'stack tight', alerts.map(alertOf)),
    el('div', 'columns', el('div', 'stack', left), el('div', 'stack', right)),
    aside(LEFT_OUT),
    loaded('masonry', async () => profiles(chart, await get(`${chart.path}/profile`))),
  );
}

/** @param {Chart} chart @param {Portrait} portrait @returns {Child} */
function profiles(chart, { biography, profiles, insights }) {
  /** @param {Line} line @param {Child} [lead] */
  const row = ({ text, citations }, lead) =>
    el('li', '', el('div', 'grow', lead, text), sourceButtons(chart, citations, text));
  const derived = insights.map((one) => row(one, badge(one.kind === 'trend' ? 'info' : 'warning', words(one.kind))));
  return [
    card('In brief', '', padded(el('p', '', biography.text))),
    derived.length > 0 && card('Insights', aside('Derived: no source says this'), el('ul', 'rows', derived)),
    profiles
      .filter(({ category, lines }) => lines.length && category !== 'identity')
      .map(({ category, lines }) =>
        card(
          words(category),
          aside('Profile'),
          el(
            'ul',
            'rows',
            lines.map((line) => row(line)),
          ),
        ),
      ),
  ];
}
