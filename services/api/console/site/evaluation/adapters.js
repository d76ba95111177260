// The tenant's adapters: which is live, promoting one, and rolling back.

import { get, post } from '../api.js';
import { badge, card, table } from '../kit/blocks.js';
import { button } from '../kit/controls.js';
import { confirm } from '../kit/dialog.js';
import { el, fill } from '../kit/dom.js';
import { figure, moment, sentence, shortId, words } from '../kit/format.js';
import { follow } from '../kit/jobs.js';
import { emptyCard, load, notice, toast } from '../kit/states.js';
import { hasRole } from '../session/session.js';
import { adapterView } from './adapter.js';

/** The one that comes with the product. */
const SHIPPED = 'default';

/** @type {Record<string, Tone>} */
const TONES = { live: 'good', refused: 'danger', candidate: 'warning', training: 'info' };

/** @param {string} [id] That of the adapter to show whole. @returns {HTMLElement} */
export function adaptersPage(id) {
  const [progress, content] = [el('div', { class: 'optional-block', role: 'status' }), el('div', 'stack')];
  const show = () =>
    load(content, async () => {
      /** @type {{adapters: Adapter[]}} */
      const { adapters } = await get('/v1/adapters');
      const chosen = adapters.find((adapter) => adapter.id === id) ?? adapters[0];
      if (!chosen)
        return emptyCard('No adapter has been trained', 'Train one with ', el('code', '', 'anamnesis train'), '.');
      const list = table(
        'Adapters',
        adapters,
        [
          ['Adapter', (one) => el('a', { class: 'mono', href: `#/adapters/${one.id}` }, shortId(one.id))],
          ['Kind', ({ kind }) => words(kind)],
          ['State', ({ state }) => badge(TONES[state] ?? 'plain', words(state))],
          ['Base model', ({ base }) => base, 'muted optional'],
          ['Trained', ({ created }) => moment(created), 'whole'],
          [
            'Steps',
            ({ step, steps }) => (step < steps ? `${figure(step)} of ${figure(steps)}` : figure(step)),
            'number',
          ],
          ['Actions', (one) => hasRole('admin') && action(one), 'actions'],
        ],
        (one) => one === chosen,
      );
      return [card('Adapters', '', list), adapterView(chosen)];
    });

  /** @param {Adapter} adapter */
  async function promote(adapter) {
    const job = await follow(await post(`/v1/adapters/${adapter.id}/promote`), progress);
    fill(progress, job.error && notice('danger', sentence(job.error)));
    id = adapter.id;
    await show();
    if (job.report?.state === 'live') toast('good', `It passed every check. ${shortId(id)} is live.`);
  }
  /** @param {string} kind */
  async function withdraw(kind) {
    /** @type {{live: string | null}} */
    const { live } = await post('/v1/adapters/rollback', { kind });
    await show();
    // After the dialog has closed.
    setTimeout(() => toast('good', live ? `Rolled back to ${shortId(live)}.` : 'Rolled back. The rules decide alone.'));
  }
  /** @param {Adapter} adapter */
  const rollBack = ({ kind }) =>
    confirm(
      {
        title: `Roll back the ${kind} adapter`,
        action: 'Roll back',
        work: () => withdraw(kind),
      },
      el('p', '', 'It stops being used at once. Whatever served before it takes over.'),
    );
  /** @param {Adapter} adapter @returns {Child} */
  function action(adapter) {
    if (adapter.id === SHIPPED) return undefined;
    if (adapter.state === 'live') return button('Roll back', () => rollBack(adapter), 'small');
    const attributes = { class: 'small', title: 'It goes live only if it passes every check' };
    return (
      ['candidate', 'refused', 'replaced'].includes(adapter.state) &&
      button('Promote', () => promote(adapter), attributes)
    );
  }
  show();
  return el('div', 'stack', progress, content);
}
