// A line plot, drawn again whenever its width changes.

import { el, fill, svg } from './dom.js';
import { numberScale, timeScale } from './scale.js';

/**
 * `low` and `high` are a reference range where the plot has `isBanded`, and otherwise an interval.
 * @typedef {{x: number, y: number, low?: number | null, high?: number | null, style?: string, title?: string}} Mark
 * @typedef {object} Plot
 * @property {string} label What it shows, for someone who cannot see it.
 * @property {{name?: string, marks: Mark[], isBare?: boolean}[]} lines A bare line has no dots.
 * @property {number} height
 * @property {'time' | 'number' | 'count' | string[]} axis Names stand at 0, 1, 2 and so on.
 * @property {boolean} [isBanded]
 * @property {(value: number) => string} [formatY]
 */

const [LEFT, RIGHT, TOP, BOTTOM, INSET] = [42, 8, 8, 22, 10];

/** @param {Plot} spec @returns {HTMLElement} */
export function plot(spec) {
  const frame = el('div', { class: 'plot', role: 'img', 'aria-label': spec.label });
  frame.style.height = `${spec.height}px`;
  if (spec.lines.some(({ marks }) => marks.length)) {
    new ResizeObserver(() => frame.clientWidth && fill(frame, draw(spec, frame.clientWidth))).observe(frame);
  }
  const names = spec.lines.map(({ name }, at) => name && el('span', `line-${at}`, name));
  return el('div', '', frame, names.some(Boolean) && el('div', 'legend', names));
}

/** @param {Plot['axis']} axis @param {number[]} values @param {number} width @returns {import('./scale.js').Scale} */
function across(axis, values, width) {
  const [from, to, most] = [LEFT + INSET, width - RIGHT - INSET, Math.floor(width / 130)];
  if (axis === 'time') return timeScale(values, from, to, most);
  if (typeof axis === 'string') return numberScale(values, from, to, most + 1, { isWhole: axis === 'count' });
  const every = Math.ceil(axis.length / (most * 3 || 1));
  return {
    at: (place) => from + ((place + 0.5) / axis.length) * (to - from),
    ticks: axis.map((name, place) => [place, place % every ? '' : name]),
  };
}

/** @param {Plot} spec @param {number} width @returns {SVGElement} */
function draw({ lines, height, axis, isBanded, formatY }, width) {
  const [all, right, bottom] = [lines.flatMap(({ marks }) => marks), width - RIGHT, height - BOTTOM];
  const heights = all.flatMap(({ y, low, high }) => [y, low ?? y, high ?? y]);
  const y = numberScale(heights, bottom, TOP, Math.round(height / 45), { label: formatY });
  const x = across(
    axis,
    all.map((mark) => mark.x),
    width,
  );

  /** Each result's range holds from halfway since the one before. @param {Mark} mark @param {number} at @param {Mark[]} marks */
  const band = ({ low, high, ...mark }, at, marks) => {
    if ((low ?? high ?? null) === null) return undefined;
    const from = at ? x.at((marks[at - 1].x + mark.x) / 2) : LEFT;
    const to = at + 1 < marks.length ? x.at((marks[at + 1].x + mark.x) / 2) : right;
    const [top, base] = [typeof high === 'number' ? y.at(high) : TOP, typeof low === 'number' ? y.at(low) : bottom];
    return svg('path', { class: 'band', d: `M${from} ${top}H${to}V${base}H${from}z` });
  };
  /** @param {Mark} mark */
  const whisker = (mark) =>
    typeof mark.low === 'number' &&
    svg('path', { class: 'whisker', d: `M${x.at(mark.x)} ${y.at(mark.low)}V${y.at(mark.high ?? mark.y)}` });
  /** @param {Mark} mark */
  const dot = (mark) =>
    svg(
      'circle',
      { class: mark.style, cx: x.at(mark.x), cy: y.at(mark.y), r: all.length > 100 ? 2 : 3.5 },
      mark.title && svg('title', '', mark.title),
    );
  /** @param {number} at */
  const anchor = (at) => (at < LEFT + 2 * INSET ? 'start' : at > right - 2 * INSET ? 'end' : 'middle');

  return svg(
    'svg',
    { width, height },
    isBanded && lines.map(({ marks }, at) => svg('g', `line-${at}`, marks.map(band))),
    y.ticks.map(([value, label]) => [
      svg('path', { class: 'rule', d: `M${LEFT} ${Math.round(y.at(value)) + 0.5}H${right}` }),
      svg('text', { x: LEFT - 6, y: y.at(value) + 4, 'text-anchor': 'end' }, label),
    ]),
    x.ticks.map(([value, label]) =>
      svg('text', { x: x.at(value), y: height - 4, 'text-anchor': anchor(x.at(value)) }, label),
    ),
    lines.map(({ marks, isBare }, at) =>
      svg(
        'g',
        `line-${at}`,
        !isBanded && marks.map(whisker),
        svg('polyline', { points: marks.map((mark) => `${x.at(mark.x)},${y.at(mark.y)}`).join(' ') }),
        !isBare && marks.map(dot),
      ),
    ),
  );
}
