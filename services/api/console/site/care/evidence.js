// Beside an answer: its alerts, what it changed, and the memories that it used.

import { post } from '../api.js';
import { aside, badge, card, padded } from '../kit/blocks.js';
import { button } from '../kit/controls.js';
import { el, fill } from '../kit/dom.js';
import { day, dotted, figure, recordKind } from '../kit/format.js';
import { empty, loaded, loading } from '../kit/states.js';
import { alertOf } from './entries.js';
import { changeOf } from './memory.js';
import { showSource } from './source.js';

const MOST_LISTED = 100;
const ABOUT_MATCHES = 'A match is how closely a memory fits the question, not how likely the answer is to be right.';

/**
 * @param {Chart} chart
 * @returns {{view: HTMLElement, clear: () => void, wait: () => void, show: (evidence: Evidence[], reply?: Reply) => void}}
 */
export function evidencePanel(chart) {
  const view = el('div', { class: 'evidence stack', role: 'group', tabindex: 0, 'aria-label': 'Evidence' });
  const clear = () =>
    fill(view, card('Memories used', '', empty('None yet', 'The evidence for each answer appears here.')));
  const wait = () => fill(view, card('Memories used', '', loading()));
  /** @param {Evidence[]} evidence @param {Reply} [reply] */
  function show(evidence, reply) {
    const changes = (reply?.remembered ?? []).map((change) => el('li', '', el('div', 'grow', changeOf(change))));
    const best = Math.max(0, ...evidence.map(({ score }) => score));
    const ranked = evidence.map((one) => rankedRow(chart, one, best));
    const known = new Set(evidence.flatMap(({ citations }) => citations.map(({ memory }) => memory)));
    const exact = [...new Set(reply?.citations.map(({ memory }) => memory))].filter((id) => !known.has(id));
    const used = [
      best > 0 && el('div', 'padded ruled', aside(ABOUT_MATCHES)),
      ranked.length > 0 && el('ul', 'rows', ranked),
      exact.length > 0 && exactRows(chart, exact),
    ];
    fill(
      view,
      !!reply?.alerts.length && card('Alerts', '', el('div', 'padded stack tight', reply.alerts.map(alertOf))),
      changes.length > 0 && card('Just remembered', '', el('ul', 'rows', changes)),
      card('Memories used', '', used.some(Boolean) ? used : padded(el('p', 'muted', 'None.'))),
    );
  }
  clear();
  return { view, clear, wait, show };
}

/** A score has no scale of its own, so it is shown against the best one.
 * @param {Chart} chart @param {Evidence} evidence @param {number} best @returns {HTMLElement} */
function rankedRow(chart, { number, text, time, score, bears, citations, span }, best) {
  const words = citations.length ? button(text, () => showSource(chart, citations[0], span), 'link plain cover') : text;
  const match = score === best ? 'Best match' : `${Math.floor((100 * score) / best)}% of best match`;
  const scored = score > 0 && el('span', { class: 'score', title: `Recall score ${score.toFixed(2)}` }, match);
  const about = aside(
    scored,
    dotted(time && day(time), citations[0] && recordKind(citations[0].source), !bears && 'background'),
  );
  return el('li', 'covered', el('span', 'cite', number), el('div', 'grow', words, about));
}

/** What a typed query found has no score: it meets the query or it does not.
 * @param {Chart} chart @param {string[]} ids @returns {HTMLElement} */
const exactRows = (chart, ids) =>
  loaded('', async () => {
    /** @type {{memories: Memory[]}} */
    const { memories } = await post(`${chart.path}/citations`, { memories: ids.slice(0, MOST_LISTED) });
    const rows = memories.map(({ id, text, sources }) =>
      el(
        'li',
        'covered',
        el(
          'div',
          'grow',
          button(text, () => showSource(chart, { memory: id }), 'link plain cover'),
          aside(recordKind(sources[0])),
        ),
        badge('plain', 'Cited'),
      ),
    );
    const more = ids.length > MOST_LISTED && padded(aside(`And ${figure(ids.length - MOST_LISTED)} more.`));
    return [el('ul', 'rows', rows), more];
  });
