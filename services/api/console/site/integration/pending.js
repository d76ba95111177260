// Records that are in no chart: waiting, held for review, or rejected.

import { get, post, query } from '../api.js';
import { aside, badge, card, padded, table } from '../kit/blocks.js';
import { button, choices, field } from '../kit/controls.js';
import { confirm } from '../kit/dialog.js';
import { el, fill } from '../kit/dom.js';
import { capitalised, day, dotted, moment } from '../kit/format.js';
import { choosePatient, nameOf, numbersOf } from '../kit/patients.js';
import { empty, load } from '../kit/states.js';
import { placed, report } from './report.js';

const LIMIT = 200;

/** @type {Record<string, [Tone, string]>} */
const STATES = {
  held: ['warning', 'Held'],
  rejected: ['danger', 'Rejected'],
  waiting_for_patient: ['info', 'Waiting for patient'],
  waiting_for_record: ['info', 'Waiting for record'],
};

/** @returns {HTMLElement} */
export function pendingPage() {
  let state = '';
  const [list, outcome] = [el('div'), el('div', 'optional-block')];
  /** @returns {Promise<void>} */
  const show = () => load(list, () => records(state, decide));
  /** @param {PendingRecord} record @param {object} decision */
  const decide = (record, decision) => post(`/v1/pending/${record.id}/resolve`, decision).then(show);
  async function retry() {
    fill(outcome, report('Report on the retry', await post('/v1/pending/retry')));
    await show();
  }
  /** @type {[string, string][]} */
  const options = Object.entries(STATES).map(([name, [, label]]) => [name, label]);
  const filter = choices('Show', [['', 'All'], ...options], (chosen) => {
    state = chosen;
    show();
  });
  show();
  return el(
    'div',
    'stack',
    filter,
    outcome,
    card('Records in no chart', button('Retry waiting and rejected', retry, 'small'), list),
  );
}

/** A field's path, such as "Observation.effectiveDateTime", may wrap at its dots. @param {string} text @returns {Child} */
const breakable = (text) => text.split(/(?<=[a-z]\.)(?=[a-z])/).map((part, at) => [at > 0 && el('wbr'), part]);

/** @typedef {(record: PendingRecord, decision: object) => Promise<unknown>} Decide */

/** @param {string} state @param {Decide} decide @returns {Promise<Child>} */
async function records(state, decide) {
  /** @type {{records: PendingRecord[], more: boolean}} */
  const { records, more } = await get(`/v1/pending${query({ state, limit: LIMIT })}`);
  if (!records.length)
    return empty('Nothing is pending', 'A record that cannot be filed is kept here, with the reason.');
  return [
    table('Pending records', records, [
      ['State', ({ state }) => badge(...STATES[state])],
      [
        'Record',
        ({ source, person, feed }) => [el('span', 'mono', placed(source)), aside(dotted(person, `feed ${feed}`))],
      ],
      ['Reason', ({ reason }) => breakable(capitalised(reason)), 'yielding'],
      ['Arrived', ({ arrived }) => moment(arrived), 'whole muted optional'],
      ['Decide', (record) => decisions(record, decide), 'actions'],
    ]),
    more && padded(aside(`These are the first ${LIMIT}.`)),
  ];
}

/** @param {PendingRecord} record @param {Decide} decide @returns {HTMLElement} */
function decisions(record, decide) {
  const named = () => el('blockquote', '', dotted(placed(record.source), record.person));
  /** @param {Banner} patient */
  const file = (patient) =>
    confirm(
      {
        title: 'File this record',
        action: 'File it',
        work: () => decide(record, { decision: 'file', patient: patient.id }),
      },
      named(),
      el('p', '', `It goes in the chart of ${dotted(nameOf(patient), day(patient.birth_date), numbersOf(patient))}.`),
    );
  function admit() {
    const feed = el('input', { required: true });
    const work = () => decide(record, { decision: 'new_patient', feed: feed.value.trim() });
    const hint = 'Its id is taken in this feed, so it moves to another.';
    confirm({ title: 'Make a new patient', action: 'Make the patient', work }, named(), field('New feed', feed, hint));
  }
  const discard = () =>
    confirm(
      {
        title: 'Discard this record',
        action: 'Discard it',
        isDestructive: true,
        work: () => decide(record, { decision: 'discard' }),
      },
      named(),
    );
  return el(
    'span',
    'row whole end',
    record.state === 'held' && record.person && button('New patient', admit, 'small'),
    ['held', 'waiting_for_patient'].includes(record.state) && button('File', () => choosePatient(file), 'small'),
    button('Discard', discard, 'small'),
  );
}
