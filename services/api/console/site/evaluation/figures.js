// A measured share with its 95% interval, and a run's name.

import { get } from '../api.js';
import { el, svg } from '../kit/dom.js';
import { dotted, moment, percent, words } from '../kit/format.js';

/** @returns {Promise<Run[]>} The latest first. */
export const fetchRuns = async () => /** @type {{runs: Run[]}} */ (await get('/v1/evaluations')).runs;

/** @param {Run} run @returns {string} */
export const titleOf = ({ label, started }) => dotted(label, moment(started));

/** @param {string} suite @returns {string} */
export const suiteName = (suite) => (suite === 'deidentification' ? 'De-identification' : words(suite));

/** @param {Figure | undefined} figure @returns {Child} */
export const estimate = (figure) =>
  figure && [
    el('strong', '', percent(figure.value)),
    el('span', 'muted', ` (${percent(figure.low).slice(0, -1)}–${percent(figure.high).slice(0, -1)})`),
  ];

/** Intervals on a track from 0 to 100%, one above the other. The text beside it says the same.
 * @param {...Figure} figures @returns {SVGElement} */
export function intervals(...figures) {
  const step = 9;
  const bars = figures.map(({ value, low, high }, at) => {
    const y = (at + 1) * step;
    return svg(
      'g',
      at < figures.length - 1 ? 'earlier' : 'line-0',
      svg('line', { class: 'track', x1: 0, x2: '100%', y1: y, y2: y }),
      svg('line', { class: 'span', x1: percent(low), x2: percent(high), y1: y, y2: y }),
      svg('circle', { cx: percent(value), cy: y, r: 3.5 }),
    );
  });
  return svg('svg', { class: 'intervals', height: (figures.length + 1) * step, 'aria-hidden': 'true' }, bars);
}

/** An axis label. @param {number} share @returns {string} */
export const wholePercent = (share) => `${Number((share * 100).toFixed(1))}%`;
