// Adding, correcting and forgetting a memory.

import { post } from '../api.js';
import { button, field } from '../kit/controls.js';
import { confirm } from '../kit/dialog.js';
import { el } from '../kit/dom.js';
import { toast } from '../kit/states.js';
import { hasRole } from '../session/session.js';

/** It tells the server that the earlier statement was a mistake. */
const PREFIX = 'Correction: ';

/** @typedef {{id: string, text: string, isTold: boolean}} Amendable */

/** @param {Chart} chart @param {string} text @returns {Promise<Remembered[]>} */
export async function remember(chart, text) {
  /** @type {{remembered: Remembered[]}} */
  const { remembered } = await post(`${chart.path}/memories`, { text });
  if (!remembered.length) throw new Error('this says nothing new, so nothing was changed');
  return remembered;
}

/** @param {Chart} chart @param {Amendable} memory @param {() => void} [onDone] @returns {HTMLElement} */
export function amendButtons(chart, memory, onDone) {
  /** @param {string} outcome */
  const done = (outcome) => {
    onDone?.();
    chart.changed();
    // After the dialogs have closed.
    setTimeout(() => toast('good', outcome));
  };
  return el(
    'span',
    'row whole',
    button('Correct', () => correct(chart, memory, done), 'small'),
    (memory.isTold || hasRole('admin')) && button('Forget', () => forget(chart, memory, done), 'small'),
  );
}

/** @param {Chart} chart @param {Amendable} memory @param {(outcome: string) => void} done */
function correct(chart, { text, isTold }, done) {
  const statement = el('textarea', { required: true, rows: 3, maxlength: 3900 }, isTold && text.replace(PREFIX, ''));
  async function work() {
    const remembered = await remember(chart, PREFIX + statement.value);
    const replaced = remembered.some(({ operation }) => operation === 'update' || operation === 'delete');
    done(replaced ? 'Corrected.' : 'Remembered. It did not replace the earlier memory, which still stands.');
  }
  const caveat =
    'A record from a feed is corrected at its source. What you write stands beside it, and a disagreement raises an alert.';
  confirm(
    { title: 'Correct this memory', action: 'Save the correction', work },
    el('blockquote', '', text),
    field('What is true', statement, isTold ? undefined : caveat),
  );
}

/** @param {Chart} chart @param {Amendable} memory @param {(outcome: string) => void} done */
function forget(chart, { id, text }, done) {
  const work = () => post(`${chart.path}/forget`, { memories: [id] }).then(() => done('Forgotten.'));
  confirm(
    { title: 'Forget this memory', action: 'Forget for good', isDestructive: true, work },
    el('blockquote', '', text),
    el('p', '', 'It goes from the chart and from stored answers that repeat it. This cannot be undone.'),
  );
}
