// Erasing a patient, and the receipt for it.

import { get, send } from '../api.js';
import { card, padded, terms } from '../kit/blocks.js';
import { button, field, form, submit } from '../kit/controls.js';
import { el, fill } from '../kit/dom.js';
import { download, saveJson } from '../kit/download.js';
import { day, figure, moment } from '../kit/format.js';
import { nameOf, numbersOf, patientFinder } from '../kit/patients.js';
import { load, notice } from '../kit/states.js';

const WARNING =
  'Erasure destroys the patient’s key, and with it every record, conversation and stored answer. It cannot be undone, not even from a backup. The audit log keeps who did what, without the content.';

/** @returns {HTMLElement} */
export function erasurePage() {
  const [page, chosen] = [el('div', 'stack'), el('div')];
  /** @param {Receipt} receipt */
  const erased = (receipt) => fill(page, receiptCard(receipt, start));
  /** @param {Banner} patient */
  function choose(patient) {
    fill(chosen);
    load(chosen, () => request(patient, erased));
  }
  function start() {
    fill(chosen);
    fill(page, notice('info', WARNING), patientFinder(choose), chosen);
  }
  start();
  return page;
}

/** @param {Banner} patient @param {(receipt: Receipt) => void} erased @returns {Promise<Child>} */
async function request(patient, erased) {
  const path = `/v1/patients/${patient.id}`;
  /** @type {{hold: {reason: string, since: string} | null}} */
  const { hold } = await get(`${path}/safeguards`);
  const [phrase, typed] = [patient.record_numbers[0]?.value ?? 'erase', el('input', { required: true })];
  async function erase() {
    if (typed.value.trim() !== phrase) throw new Error('that is not what was asked for, so nothing was erased');
    erased(await send('DELETE', path));
  }
  return card(
    `Erase ${nameOf(patient)}`,
    button('Export their record', () => download('patient.ndjson', `${path}/export`), 'small'),
    padded(
      terms({ Born: patient.birth_date && day(patient.birth_date), 'Record number': numbersOf(patient) }),
      hold
        ? notice('warning', `A legal hold of ${moment(hold.since)} blocks erasure: ${hold.reason}`)
        : form('fields', erase, field(`Type ${phrase} to confirm`, typed), submit('Erase for good', 'destructive')),
    ),
  );
}

/** @param {Receipt} receipt @param {() => void} again @returns {HTMLElement} */
function receiptCard(receipt, again) {
  const { patients, records, erased_by: by, checkpoint } = receipt;
  return card(
    'Erasure receipt',
    button('Save the receipt', () => saveJson('erasure-receipt.json', receipt), 'small primary'),
    padded(
      notice('good', 'The patient has been erased. Save this receipt now: it is not shown again.'),
      terms({
        Patient: el('span', 'mono', patients.join(', ')),
        'Records destroyed': figure(records),
        'Erased by': by,
        Time: moment(checkpoint.time),
        'Audit event': checkpoint.length,
        'Head of the log': el('span', 'mono', checkpoint.head),
        Signature: el('span', 'mono', checkpoint.signature),
      }),
      el('div', '', button('Done', again)),
    ),
  );
}
