// Each test over time, against its reference range.

import { post } from '../api.js';
import { aside, table } from '../kit/blocks.js';
import { button, choices } from '../kit/controls.js';
import { drawer } from '../kit/dialog.js';
import { el, fill } from '../kit/dom.js';
import { capitalised, clock, counted, day, dotted, figure } from '../kit/format.js';
import { plot } from '../kit/plot.js';
import { wallClock } from '../kit/scale.js';
import { empty, emptyCard, loaded } from '../kit/states.js';
import { flagOf, sourceButtons } from './entries.js';

const AT_ONCE = 24;

/** @type {Record<string, (series: Series) => boolean>} */
const KINDS = {
  All: () => true,
  Abnormal: (series) => lastOf(series).flag !== null,
  Laboratory: (series) => !series.is_vital,
  'Vital signs': (series) => series.is_vital,
};

/** @param {Series} series @returns {Point} */
const lastOf = ({ points }) => points[points.length - 1];

/** @param {Chart} chart @param {string} [test] @returns {Promise<{series: Series[]}>} */
const fetchSeries = (chart, test) => post(`${chart.path}/results`, { test });

/** @param {number | null} value @param {Limits} limits @returns {boolean} */
const isOutside = (value, { low, high }) => value !== null && (value < (low ?? value) || value > (high ?? value));

/** A blood pressure has one flag, which goes to the number that is out of range, or else to both.
 * @param {Point} point @param {'value' | 'diastolic'} part @returns {boolean} */
function isMarked(point, part) {
  const { flag, value, diastolic, diastolic_range: range } = point;
  const outside = { value: isOutside(value, point), diastolic: range !== null && isOutside(diastolic, range) };
  return flag !== null && (outside[part] || !(outside.value || outside.diastolic));
}

/** @param {Chart} chart @returns {HTMLElement} */
export const resultsTab = (chart) =>
  loaded('stack', async () => {
    const { series } = await fetchSeries(chart);
    if (!series.length) return emptyCard('No numeric result is recorded', 'The timeline has any others.');
    let [kind, most] = ['All', AT_ONCE];
    const name = el('input', { type: 'search', placeholder: 'Filter by name', 'aria-label': 'Filter by name' });
    const [tiles, more] = [el('div', 'tiles'), button('Show more', () => draw((most += AT_ONCE)))];
    /** @param {number} count */
    function draw(count) {
      const typed = name.value.trim().toLowerCase();
      const kept = series.filter((one) => KINDS[kind](one) && `${one.label} ${one.test}`.toLowerCase().includes(typed));
      fill(tiles, kept.length ? kept.slice(0, count).map((one) => tile(chart, one)) : empty('No test matches'));
      more.hidden = kept.length <= count;
    }
    Object.assign(name, { autocomplete: 'off', spellcheck: false, oninput: () => draw(most) });
    const kinds = choices(
      'Show',
      Object.keys(KINDS).map((one) => [one, one]),
      (chosen) => {
        kind = chosen;
        draw(most);
      },
    );
    draw(most);
    const key = el('div', 'legend', el('span', 'range', 'Reference range'), el('span', 'outside', 'Out of range'));
    return [el('div', 'row', kinds, name, el('span', 'grow'), key), tiles, el('div', 'row', more)];
  });

/** @param {Limits} limits @returns {string} */
const spanOf = ({ low, high }) =>
  low === null ? `≤ ${figure(high ?? 0)}` : high === null ? `≥ ${figure(low)}` : `${figure(low)}–${figure(high)}`;

/** @param {Point} point @returns {string} */
function rangeOf({ low, high, diastolic_range: diastolic, is_usual_range: isUsual }) {
  if (low === null && high === null) return '';
  return `${isUsual ? 'usual range' : 'range'} ${spanOf({ low, high })}${diastolic ? ` / ${spanOf(diastolic)}` : ''}`;
}

/** @param {Series} series @param {number} height @returns {Child} */
function seriesPlot(series, height) {
  /** @param {'value' | 'diastolic'} part */
  const marks = (part) =>
    series.points.flatMap((point) => {
      const { [part]: y, time, flag, is_bound: isBound, shown } = point;
      const { low, high } = part === 'value' ? point : (point.diastolic_range ?? { low: null, high: null });
      const style = `${isMarked(point, part) ? 'outside' : ''} ${isBound ? 'bound' : ''}`;
      return y === null ? [] : [{ x: wallClock(time), y, low, high, style, title: dotted(day(time), shown, flag) }];
    });
  const [values, diastolics] = [marks('value'), marks('diastolic')];
  const lines = diastolics.length
    ? [
        { name: 'Systolic', marks: values },
        { name: 'Diastolic', marks: diastolics },
      ]
    : [{ marks: values }];
  const label = `${series.label}: ${counted(series.points.length, 'result')}, the last ${lastOf(series).shown}`;
  const unplotted = series.points.length - values.length;
  return [
    plot({ label, lines, height, axis: 'time', isBanded: true }),
    unplotted > 0 && aside(`Not plotted: ${counted(unplotted, 'result')} in a unit that does not convert.`),
  ];
}

/** @param {Series} series @returns {string} */
const extentOf = ({ points, total }) =>
  points.length < total ? `last ${points.length} of ${figure(total)}` : counted(total, 'result');

/** @param {Chart} chart @param {Series} series @returns {HTMLElement} */
function tile(chart, series) {
  const last = lastOf(series);
  const title = button(capitalised(series.label), () => showSeries(chart, series), 'link strong cover');
  return el(
    'div',
    'card tile',
    el('div', 'row', el('h2', 'grow', title), flagOf(last.flag), el('span', 'reading', last.shown)),
    aside(dotted(day(last.time), rangeOf(last)), ' · ', el('span', 'whole', extentOf(series))),
    seriesPlot(series, 130),
  );
}

/** @param {Chart} chart @param {Series} brief */
function showSeries(chart, brief) {
  const content = loaded('stack', async () => {
    const [series] = (await fetchSeries(chart, brief.test)).series;
    if (!series) return empty('These results are no longer in the chart');
    const values = table('Results', series.points.toReversed(), [
      ['Date', ({ time }) => `${day(time)} ${clock(time)}`, 'whole'],
      ['Result', ({ shown, flag }) => [shown, ' ', flagOf(flag)]],
      [series.unit ? `Range, ${series.unit}` : 'Range', rangeOf, 'muted'],
      ['Source', ({ citations, time }) => sourceButtons(chart, citations, day(time)), 'actions'],
    ]);
    return [aside(dotted(series.unit, extentOf(series))), seriesPlot(series, 240), el('div', 'card', values)];
  });
  drawer(capitalised(brief.label), () => content);
}
