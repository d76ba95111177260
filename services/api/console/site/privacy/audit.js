// Searching, exporting and verifying the audit log.

import { Failure, get, messageOf, post, query } from '../api.js';
import { aside, badge, card, table } from '../kit/blocks.js';
import { button, field, form, submit, tick } from '../kit/controls.js';
import { el, fill } from '../kit/dom.js';
import { download, saveJson } from '../kit/download.js';
import { counted, dotted, moment, shortId, words } from '../kit/format.js';
import { choosePatient, nameOf } from '../kit/patients.js';
import { empty, load, loaded, notice } from '../kit/states.js';
import { showExchange } from './exchange.js';

/** @typedef {{patient?: string, user?: string, since?: string, until?: string, refused?: boolean}} Filter */

/** The patient with whom the page will next open. @type {string | undefined} */
let wanted;
/** Verifying reads the whole log, so it is done once unless asked for. @type {Checkpoint | undefined} */
let verified;

/** @param {string} patient */
export function openAuditOf(patient) {
  wanted = patient;
  location.hash = '#/audit';
}

/** @returns {HTMLElement} */
export function auditPage() {
  /** @type {Filter} */
  let filter = {};
  const [user, since, until] = [el('input'), el('input', { type: 'date' }), el('input', { type: 'date' })];
  const [refused, chosen, events] = [el('input', { type: 'checkbox' }), el('div', 'row'), el('div')];
  /** @param {number[]} [trail] The event before which each page so far begins. */
  const show = (trail = []) => load(events, () => page(filter, trail, show, narrow));
  function search() {
    filter = { ...filter, user: user.value.trim(), since: since.value, until: until.value, refused: refused.checked };
    return show();
  }
  /** @param {string} [patient] @param {string} [name] */
  function narrow(patient, name) {
    filter.patient = patient;
    const choose = () => choosePatient((one) => narrow(one.id, nameOf(one)));
    fill(chosen, patient ? button(`Patient: ${name} ✕`, () => narrow()) : button('Any patient', choose));
    search();
  }
  /** @param {string} label @param {string} format @param {string} name */
  const exporter = (label, format, name) =>
    button(label, () => download(name, `/v1/audit${query({ ...filter, format })}`), 'small');
  const exports = [
    aside('Export these as'),
    exporter('CSV', 'csv', 'audit.csv'),
    exporter('FHIR', 'fhir', 'audit.ndjson'),
  ];
  const filters = [
    field('User', user),
    field('From (UTC)', since),
    field('To (UTC)', until),
    chosen,
    tick('Refusals only', refused),
  ];
  narrow(wanted, wanted && shortId(wanted));
  wanted = undefined;
  return el(
    'div',
    'stack',
    loaded('', verification),
    card('Events', exports, form('padded fields ruled', search, filters, submit('Search')), events),
  );
}

/** @param {() => unknown} reload @returns {Promise<Child>} */
async function verification(reload) {
  function again() {
    verified = undefined;
    return reload();
  }
  try {
    /** @type {Checkpoint} */
    const checkpoint = verified ?? (await post('/v1/audit/verify'));
    verified = checkpoint;
    const text = `${counted(checkpoint.length, 'event')} verified at ${moment(checkpoint.time)}. Only a checkpoint kept elsewhere can show that none was cut from the end. `;
    const keep = button('Save a checkpoint', () => saveJson('checkpoint.json', checkpoint), 'link');
    return notice(
      'good',
      el('strong', '', 'The chain is whole. '),
      text,
      keep,
      ' · ',
      button('Verify again', again, 'link'),
    );
  } catch (error) {
    if (!(error instanceof Failure && error.status === 409)) throw error;
    return notice('danger', el('strong', '', 'The log fails verification. '), messageOf(error));
  }
}

/**
 * @param {Filter} filter @param {number[]} trail @param {(trail: number[]) => unknown} show
 * @param {(patient: string, name: string) => void} narrow @returns {Promise<Child>}
 */
async function page(filter, trail, show, narrow) {
  /** @type {{events: AuditEvent[], more: boolean}} */
  const { events, more } = await get(`/v1/audit/events${query({ ...filter, before: trail.at(-1) })}`);
  if (!events.length) return empty('No event matches');
  const list = table('Audit events', events, [
    ['No.', ({ event }) => event, 'number muted'],
    ['Time', ({ time }) => moment(time), 'whole'],
    ['User', ({ user, client }) => [user, ' ', el('span', 'muted optional', client)], 'whole'],
    ['Action', ({ action, concerning }) => dotted(words(action), concerning), 'yielding'],
    ['Purpose', ({ purpose }) => purpose && el('span', { title: purpose }, words(purpose)), 'muted optional'],
    [
      'Patient',
      ({ patient }) => patient && button(shortId(patient), () => narrow(patient, shortId(patient)), 'link mono'),
    ],
    ['Records', ({ records }) => records || '', 'number optional'],
    ['Outcome', ({ refused }) => (refused ? badge('danger', `Refused: ${refused.replaceAll('_', ' ')}`) : 'Allowed')],
    [
      'Details',
      ({ event, has_answer: isKept }) => isKept && button('View', () => showExchange(event), 'link'),
      'actions',
    ],
  ]);
  const later = trail.length > 0 && button('Later', () => show(trail.slice(0, -1)));
  const earlier = more && button('Earlier', () => show([...trail, events[events.length - 1].event]));
  return [list, (later || earlier) && el('div', 'padded row end', later, earlier)];
}
