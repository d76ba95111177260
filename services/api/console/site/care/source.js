// A citation, opened: the note with its span marked, or the record as it was received.

import { get, query } from '../api.js';
import { aside, badge, card, code, padded } from '../kit/blocks.js';
import { drawer } from '../kit/dialog.js';
import { el } from '../kit/dom.js';
import { day, dotted, moment } from '../kit/format.js';
import { loaded } from '../kit/states.js';
import { amendButtons } from './amend.js';

/** @param {Chart} chart @param {{memory: string}} citation @param {{start: number, end: number} | null} [span] */
export function showSource(chart, { memory: id }, span) {
  drawer('Source', (close) =>
    loaded('stack', async () => {
      /** @type {Source} */
      const source = await get(`${chart.path}/citations/${id}${query({ ...span })}`);
      const { memory, paragraphs } = source;
      const text = source.is_told ? (paragraphs[0]?.marked ?? '') : memory.text;
      const original = el('details', { open: !paragraphs.length }, el('summary', '', 'The record as it was received'));
      original.addEventListener('toggle', () => original.append(versions(chart, memory)), { once: true });
      requestAnimationFrame(() => document.querySelector('.note mark')?.scrollIntoView({ block: 'nearest' }));
      return [
        memory.label !== null && el('p', 'lead', memory.text),
        el(
          'div',
          'row',
          el('span', 'grow mono muted', memory.sources.join(', ')),
          amendButtons(chart, { id, text, isTold: source.is_told }, close),
        ),
        paragraphs.length > 0 && note(source),
        original,
      ];
    }),
  );
}

/** @param {Source} source @returns {HTMLElement} */
function note({ title, author, time, paragraphs, is_told: isTold }) {
  const text = paragraphs.map(({ before, marked, after }) =>
    el('p', '', before, marked && el('mark', '', marked), after),
  );
  return card(
    title ?? (isTold ? 'Told in conversation' : 'Note'),
    aside(dotted(author, day(time))),
    el('div', 'note', padded(text)),
  );
}

/** @param {Chart} chart @param {Memory} memory @returns {HTMLElement} */
const versions = (chart, { id, label }) =>
  loaded('stack', async () => {
    /** @type {{versions: Version[]}} */
    const { versions } = await get(`${chart.path}/records/${id.split('.')[0]}`);
    return versions.toReversed().map((version) => {
      const about = dotted(`Feed ${version.feed}`, version.media_type, `received ${moment(version.recorded)}`);
      const state = version.is_current ? badge('good', 'Current') : badge('plain', 'Replaced');
      return [el('div', 'row', state, aside(about)), marked(laidOut(version), label)];
    });
  });

/** Numbers keep their source's digits, since 1.0 and 1.00 differ in precision. @param {Version} version @returns {string} */
function laidOut({ text, media_type: type }) {
  if (!text) return 'The original is no longer kept: something in it was forgotten.';
  if (!type.includes('json')) return text.replace(/\r\n?/g, '\n');
  let depth = 0;
  const line = () => `\n${'  '.repeat(Math.min(Math.max(depth, 0), 40))}`;
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|\s+/g, (token) => {
    if (token === '{' || token === '[') return (depth++, token + line());
    if (token === '}' || token === ']') return (depth--, line() + token);
    return token === ',' ? token + line() : token === ':' ? ': ' : token.trim();
  });
}

/** @param {string} text @param {string | null} label @returns {HTMLElement} */
function marked(text, label) {
  const at = label ? text.indexOf(label) : -1;
  const block = code('The original record', at < 0 ? text : text.slice(0, at));
  if (label && at >= 0) block.append(el('mark', '', label), text.slice(at + label.length));
  return block;
}
