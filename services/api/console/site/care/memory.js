// What was told in conversation, and how it has changed.

import { get } from '../api.js';
import { aside, badge, card, table } from '../kit/blocks.js';
import { field, form, submit } from '../kit/controls.js';
import { el } from '../kit/dom.js';
import { dotted, moment } from '../kit/format.js';
import { empty, loaded } from '../kit/states.js';
import { amendButtons, remember } from './amend.js';

/** @type {Record<Remembered['operation'], [Tone, string]>} */
const OPERATIONS = {
  create: ['good', 'New'],
  update: ['info', 'Replaced'],
  reinforce: ['plain', 'Confirmed'],
  delete: ['warning', 'Removed'],
};

/** @param {Remembered} change @returns {Child} */
export const changeOf = ({ operation, text, before }) => [
  badge(...OPERATIONS[operation]),
  text ?? el('span', 'muted', 'No longer shown'),
  before && aside('Was: ', el('del', '', before)),
];

/** @param {Chart} chart @returns {HTMLElement} */
export function memoryTab(chart) {
  const text = el('input', { required: true, maxlength: 4000, placeholder: 'She prefers morning appointments' });
  const keep = () => remember(chart, text.value).then(chart.changed);
  const facts = loaded('', async () => {
    /** @type {{facts: ToldFact[]}} */
    const { facts } = await get(`${chart.path}/facts`);
    const rows = facts.map(({ id, text, quote, told_by: by, told_at: at }) =>
      el(
        'li',
        '',
        el('div', 'grow', el('strong', '', text), aside(dotted(text !== quote && `“${quote}”`, by, moment(at)))),
        amendButtons(chart, { id, text: quote, isTold: true }),
      ),
    );
    return rows.length
      ? el('ul', 'rows', rows)
      : empty('Nothing has been told', 'What you say under Ask is kept here.');
  });
  const history = loaded('', async () => {
    /** @type {{changes: (Remembered & {time: string, by: string})[]}} */
    const { changes } = await get(`${chart.path}/history`);
    if (!changes.length) return empty('No changes yet');
    return table('Changes', changes.toReversed(), [
      ['When', ({ time }) => moment(time), 'whole muted'],
      ['Change', changeOf],
      ['Why', ({ reason }) => reason, 'muted'],
      ['By', ({ by }) => by],
    ]);
  });
  const adding = form('padded fields ruled', keep, field('Something to remember', text), submit('Remember'));
  return el('div', 'stack', card('Told in conversation', '', adding, facts), card('History', '', history));
}
