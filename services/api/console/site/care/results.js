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
const ADULT_YEARS = 18;

/** In mmHg. The API gives a blood pressure no range, so these repeat the ontology's, and a test holds them to it. */
const USUAL_PRESSURES = { value: { low: 90, high: 139 }, diastolic: { low: 60, high: 89 } };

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
async function fetchSeries(chart, test) {
  /** @type {{series: Series[]}} */
  const { series } = await post(`${chart.path}/results`, { test });
  const isAdult = (chart.overview.age ?? ADULT_YEARS) >= ADULT_YEARS;
  const pressures = series.filter(({ unit }) => isAdult && /^mm\[?Hg]?$/i.test(unit));
  for (const one of pressures) one.points = one.points.map(withUsualPressures);
  return { series };
}

/** @param {number | null} value @param {Limits} limits @returns {boolean} */
const isOutside = (value, { low, high }) => value !== null && (value < (low ?? value) || value > (high ?? value));

/** A flag that disagrees with the usual range was set by another, so that reading gets none.
 * @param {Point} point @returns {Point} */
function withUsualPressures(point) {
  const { value: systolic, diastolic } = USUAL_PRESSURES;
  const isUnusual = isOutside(point.value, systolic) || isOutside(point.diastolic, diastolic);
  if (point.diastolic === null || isUnusual !== (point.flag !== null)) return point;
  return { ...point, ...systolic, diastolic_range: diastolic, is_usual_range: true };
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
      const { low, high } = (part === 'diastolic' && point.diastolic_range) || point;
      // A blood pressure has one flag for both of its numbers.
      const isMarked = point.diastolic_range ? isOutside(y, { low, high }) : flag !== null;
      const style = `${isMarked ? 'outside' : ''} ${isBound ? 'bound' : ''}`;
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
