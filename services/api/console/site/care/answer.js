// One answer: its text, its citations, its alerts, and flagging it.

import { post } from '../api.js';
import { aside, badge } from '../kit/blocks.js';
import { button, field } from '../kit/controls.js';
import { confirm } from '../kit/dialog.js';
import { add, el } from '../kit/dom.js';
import { counted, dotted, recordKind } from '../kit/format.js';
import { alertOf } from './entries.js';
import { orderCard } from './orders.js';
import { showSource } from './source.js';

/** @type {Record<string, string>} */
const DOUBTS = { not_recorded: 'The chart does not tell', unsupported: 'Not understood: nothing is claimed' };

/** Lines become paragraphs and lists, and [1] opens its source.
 * @param {Chart} chart @param {string} text @param {Evidence[]} evidence @returns {HTMLElement} */
export function answerText(chart, text, evidence) {
  /** @param {string} line @returns {Child} */
  const cited = (line) =>
    line.split(/(\[\d+\])/).map((part) => {
      const one = evidence.find(({ number }) => part === `[${number}]`);
      if (!one?.citations.length) return part;
      const attributes = { class: 'cite', 'aria-label': `Source ${one.number}` };
      return button(one.number, () => showSource(chart, one.citations[0], one.span), attributes);
    });
  const whole = el('div', 'prose');
  for (const line of text.split('\n').filter(Boolean)) {
    const isItem = line.startsWith('- ');
    if (isItem && whole.lastElementChild?.tagName !== 'UL') add(whole, el('ul'));
    if (isItem) whole.lastElementChild?.append(el('li', '', cited(line.slice(2))));
    else add(whole, el('p', '', cited(withPlainKind(line, evidence))));
  }
  return whole;
}

/** A source's line may end in its type, as in "[1] 11 July 2025 (DocumentReference)".
 * @param {string} line @param {Evidence[]} evidence @returns {string} */
function withPlainKind(line, evidence) {
  const source = evidence.find(({ number }) => line.startsWith(`[${number}] `))?.citations[0]?.source;
  if (!source) return line;
  const ending = `(${source.split('/')[0]})`;
  return line.endsWith(ending) ? `${line.slice(0, -ending.length)}(${recordKind(source).toLowerCase()})` : line;
}

/**
 * @param {Chart} chart
 * @param {{question: string, reply: Reply, evidence: Evidence[], showEvidence: () => void}} turn @returns {Child}
 */
export function finishedAnswer(chart, { question, reply, evidence, showEvidence }) {
  const sources = new Set(reply.citations.map(({ memory }) => memory)).size;
  const flag = button('Flag', () => flagAnswer(chart, question, reply.text, flag), 'quiet small');
  const origin = dotted(
    reply.understood && `Read as: ${reply.understood}`,
    reply.generator && `Written by ${reply.generator}, then checked`,
  );
  return [
    DOUBTS[reply.status] && el('div', '', badge('warning', DOUBTS[reply.status])),
    answerText(chart, withoutChecks(reply), evidence),
    // Beside the latest answer they are in the panel. An earlier one must not lose them.
    reply.alerts.length > 0 && el('div', 'stack tight own-alerts', reply.alerts.map(alertOf)),
    reply.orders?.map((order) => orderCard(chart, order)),
    el(
      'div',
      'row',
      el('div', 'grow', aside(origin)),
      button(sources ? counted(sources, 'source') : 'Details', showEvidence, 'quiet small'),
      flag,
    ),
  ];
}

/** An order's card lists its checks, so the text need not. @param {Reply} reply @returns {string} */
function withoutChecks({ text, orders = [] }) {
  const steps = orders.filter(({ state }) => state === 'proposed').flatMap(({ checks }) => checks?.steps ?? []);
  const isPassedCheck = (/** @type {string} */ line) =>
    steps.some((step) => step.finding === 'passed' && line.startsWith(`- ${step.name} `) && line.endsWith(step.text));
  return text
    .split('\n')
    .filter((line) => !isPassedCheck(line))
    .join('\n');
}

/** @param {Chart} chart @param {string} question @param {string} answer @param {HTMLElement} control */
function flagAnswer(chart, question, answer, control) {
  const [comment, correction] = [el('input', { maxlength: 2000 }), el('textarea', { rows: 3, maxlength: 2000 })];
  async function work() {
    const given = { comment: comment.value || undefined, correction: correction.value || undefined };
    await post(`${chart.path}/feedback`, { question, answer, ...given });
    control.replaceWith(badge('info', 'Flagged for review'));
  }
  confirm(
    { title: 'Flag this answer', action: 'Send for review', work },
    field('What is wrong (optional)', comment),
    field('The right answer (optional)', correction),
  );
}
