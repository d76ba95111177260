// An axis: where a value falls, and which values get a label.

import { day, figure } from './format.js';

/** @typedef {{at: (value: number) => number, ticks: [value: number, label: string][]}} Scale */

const DAY_MS = 86_400_000;

/** @param {number} low @param {number} high @param {number} from @param {number} to @returns {(value: number) => number} */
const linear = (low, high, from, to) => (value) =>
  high === low ? (from + to) / 2 : from + ((value - low) / (high - low)) * (to - from);

/**
 * Widened to round numbers.
 * @param {number[]} values @param {number} from @param {number} to @param {number} most Roughly, of ticks.
 * @param {{label?: (value: number) => string, isWhole?: boolean}} [options] A count has no ticks between whole numbers.
 * @returns {Scale}
 */
export function numberScale(values, from, to, most, { label = figure, isWhole = false } = {}) {
  const [least, greatest] = [Math.min(...values), Math.max(...values)];
  const rough = Math.max((greatest - least || Math.abs(greatest) / 10 || 1) / most, isWhole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const [first, last] = [Math.floor(least / step + 1e-9), Math.ceil(greatest / step - 1e-9)];
  const ticks = Array.from({ length: last - first + 1 }, (_, at) => (first + at) * step);
  return { at: linear(first * step, last * step, from, to), ticks: ticks.map((value) => [value, label(value)]) };
}

/** A clinical time's wall clock, as if in UTC, so that labels agree with the source. @param {string} time @returns {number} */
export const wallClock = (time) => Date.parse(time.length > 10 ? `${time.slice(0, 16)}Z` : time);

/** @param {number[]} times In milliseconds. @param {number} from @param {number} to @param {number} most @returns {Scale} */
export function timeScale(times, from, to, most) {
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const count = first === last ? 1 : Math.max(most, 2);
  /** @param {number} time @returns {[number, string]} */
  const tick = (time) => {
    const text = new Date(time).toISOString();
    if (last - first > 200 * DAY_MS) return [time, day(text.slice(0, 7))];
    const isWithinDays = last > first && last - first < count * DAY_MS;
    return [time, isWithinDays ? `${day(text).slice(0, -5)} ${text.slice(11, 16)}` : day(text)];
  };
  const ticks = Array.from({ length: count }, (_, at) => tick(first + ((last - first) * at) / (count - 1 || 1)));
  return { at: linear(first, last, from, to), ticks };
}
