// The patient on one screen, and the profiles below it.

import { get } from '../api.js';
import { aside, badge, card, padded, rows } from '../kit/blocks.js';
import { el } from '../kit/dom.js';
import { words } from '../kit/format.js';
import { loaded } from '../kit/states.js';
import { alertOf, entryRow, sourceButtons } from './entries.js';

const LEFT_OUT =
  'Left out above: resolved problems, symptoms, past drugs, normal and older results, procedures, vaccines and notes. The timeline has them.';
/** Of a list other than the drugs, until the reader asks for all. */
const MOST_SHOWN = 10;

/** @param {Chart} chart @returns {HTMLElement} */
export function summaryTab(chart) {
  const { alerts, problems, problems_without_status: unsure, drugs, abnormal, last_visit: visit } = chart.overview;
  /** @param {Entry[]} entries @param {number} [most] @param {string} [none] */
  const list = (entries, most, none = 'None recorded.') =>
    entries.length
      ? rows(
          entries.map((entry) => entryRow(chart, entry)),
          most,
        )
      : padded(el('p', 'muted', none));
  const doubt = unsure > 0 && aside(`${unsure} without a recorded status, which may have resolved`);
  const left = [
    card('Active problems', doubt, list(problems, MOST_SHOWN)),
    card('Last visit', '', list(visit ? [visit] : [])),
  ];
  const right = [
    card('Current drugs', '', list(drugs)),
    card('Abnormal at last measurement', '', list(abnormal, MOST_SHOWN, 'None among the results that have a range.')),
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
  /** @param {Line & {kind?: string}} line */
  function row({ text, citations, kind }) {
    const lead = kind && badge(kind === 'trend' ? 'info' : 'warning', words(kind));
    return el('li', '', el('div', 'grow', lead, text), sourceButtons(chart, citations, text));
  }
  return [
    card('In brief', '', padded(el('p', '', biography.text))),
    insights.length > 0 && card('Insights', aside('Derived: no source says this'), rows(insights.map(row), MOST_SHOWN)),
    profiles
      .filter(({ category, lines }) => lines.length && category !== 'identity')
      .map(({ category, lines }) => card(words(category), aside('Profile'), rows(lines.map(row), MOST_SHOWN))),
  ];
}
