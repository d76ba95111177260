// Sending a file, and reading what became of it.

import { Failure, query, request } from '../api.js';
import { card, padded } from '../kit/blocks.js';
import { button, field, form, select, submit } from '../kit/controls.js';
import { el, fill } from '../kit/dom.js';
import { choosePatient, nameOf } from '../kit/patients.js';
import { empty, loading } from '../kit/states.js';
import { placed, report } from './report.js';

const FORMATS = 'FHIR JSON or NDJSON, HL7 v2, C-CDA, CSV, a spreadsheet, or a note.';

/** For the formats that do not announce themselves. A browser's own guess takes CSV for Excel. */
const MEDIA_TYPES = new Map([
  ['csv', 'text/csv'],
  ['htm', 'text/html'],
  ['html', 'text/html'],
  ['jsonl', 'application/fhir+ndjson'],
  ['md', 'text/plain'],
  ['ndjson', 'application/fhir+ndjson'],
  ['tsv', 'text/csv'],
  ['txt', 'text/plain'],
  ['xlsx', 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet'],
]);

/** @returns {HTMLElement} */
export function uploadPage() {
  const [file, feed] = [
    el('input', { type: 'file', required: true }),
    el('input', { value: 'default', required: true }),
  ];
  const [written, owner, outcome] = [
    el('input', { type: 'date' }),
    el('div', 'row'),
    el('div', { 'aria-live': 'polite' }),
  ];
  const order = select([
    ['', 'Refuse if unclear'],
    ['true', 'Day first'],
    ['false', 'Month first'],
  ]);
  /** @type {Banner | undefined} */
  let patient;
  /** @param {Banner} [chosen] */
  function setPatient(chosen) {
    patient = chosen;
    fill(
      owner,
      chosen
        ? button(`For ${nameOf(chosen)} ✕`, () => setPatient())
        : button('Choose its patient', () => choosePatient(setPatient)),
    );
  }
  const none = () =>
    card('Report', '', empty('No file has been sent', 'The report says what was stored, and why anything was not.'));
  async function upload() {
    const body = file.files?.[0];
    const name = body?.name ?? '';
    const options = query({
      source: feed.value.trim(),
      patient: patient?.id,
      date: written.value,
      day_first: order.value,
    });
    fill(outcome, card('Report', '', loading()));
    try {
      const headers = { 'Content-Type': mediaType(name) };
      const response = await request(`/v1/ingest${options}`, { method: 'POST', body, headers });
      fill(outcome, report(`Report on ${name}`, await response.json(), name));
      // Or the next note would be filed on the same patient.
      setPatient();
      file.value = written.value = '';
    } catch (error) {
      fill(outcome, none());
      throw error instanceof Failure ? new Failure(placed(error.message, `“${name}”`), error.status) : error;
    }
  }
  setPatient();
  fill(outcome, none());
  const more = el(
    'div',
    'fields',
    field('Dates such as 03/04/2025', order),
    field('When the note was written', written),
    owner,
  );
  const fields = [
    field('File', file, FORMATS),
    el('details', '', el('summary', '', 'For a table or a plain note'), more),
    el('div', 'fields', field('Feed', feed), submit('Upload')),
  ];
  return el('div', 'stack', card('Send a file', '', padded(form('stack', upload, fields))), outcome);
}

/** @param {string} name @returns {string} */
const mediaType = (name) =>
  MEDIA_TYPES.get(/\.(\w+)(\.gz)?$/.exec(name.toLowerCase())?.[1] ?? '') ?? 'application/octet-stream';
