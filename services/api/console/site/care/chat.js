// The conversation, beside the evidence for its latest answer.

import { events, messageOf } from '../api.js';
import { button, form, submit } from '../kit/controls.js';
import { add, el, fill } from '../kit/dom.js';
import { empty, loading, notice } from '../kit/states.js';
import { answerText, finishedAnswer } from './answer.js';
import { evidencePanel } from './evidence.js';

const OPENERS = ['Summarise this patient', 'Current medications?', 'Last creatinine?', 'Can I start ibuprofen?'];

/** @param {Chart} chart @returns {{view: () => HTMLElement, focus: () => void}} */
export function chat(chart) {
  /** @type {string | undefined} */
  let conversation;
  const panel = evidencePanel(chart);
  const message = el('input', { required: true, maxlength: 4000, 'aria-label': 'Message' });
  message.placeholder = 'Ask, tell it something to remember, or propose an order';
  const composer = form('composer', () => say(message.value), message, submit('Send'));
  const openers = OPENERS.map((text) =>
    button(text, () => {
      message.value = text;
      composer.requestSubmit();
    }),
  );
  const advice = el('p', '', 'Answers cite the chart, or say that it does not tell.');
  const welcome = empty('Ask about this patient', advice, el('div', 'row centre', openers));
  const turns = el('div', { class: 'turns', role: 'log', tabindex: 0, 'aria-label': 'Conversation' }, welcome);

  /** @param {string} text */
  async function say(text) {
    const answer = el('div', 'answer stack tight', loading());
    const turn = el('div', 'turn', el('p', 'question', text), answer);
    /** @type {Evidence[]} */
    let evidence = [];
    let written = '';
    welcome.remove();
    add(turns, turn);
    turn.scrollIntoView({ block: 'nearest' });
    panel.wait();
    message.value = '';
    message.focus();
    try {
      for await (const [name, data] of events(`${chart.path}/chat`, { message: text, conversation })) {
        if (name === 'evidence') panel.show((evidence = data.evidence));
        if (name === 'sentence') fill(answer, answerText(chart, (written += `${data.text} `), evidence), loading());
        if (name === 'answer') return finish(text, turn, answer, data, evidence);
      }
      throw new Error('the answer was cut off');
    } catch (error) {
      // Half an answer lacks its alerts, so none of it stays.
      fill(answer, notice('danger', messageOf(error)));
      panel.clear();
      message.value ||= text;
    }
  }

  /** @param {string} question @param {HTMLElement} turn @param {HTMLElement} answer @param {Reply} reply @param {Evidence[]} evidence */
  function finish(question, turn, answer, reply, evidence) {
    conversation = reply.conversation;
    const showEvidence = () => {
      turns.querySelector('.current')?.classList.remove('current');
      turn.classList.add('current');
      panel.show(evidence, reply);
    };
    fill(answer, finishedAnswer(chart, { question, reply, evidence, showEvidence }));
    showEvidence();
    turn.scrollIntoView({ block: turn.offsetHeight > turns.clientHeight ? 'start' : 'nearest' });
    if (reply.remembered.length) chart.changed();
  }

  const whole = el('div', 'ask', el('div', 'card conversation', turns, composer), panel.view);
  function view() {
    // Leaving the tab loses the place.
    queueMicrotask(() => turns.querySelector('.current')?.scrollIntoView({ block: 'nearest' }));
    return whole;
  }
  return { view, focus: () => message.focus() };
}
