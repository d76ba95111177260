// A clinician's first page.

import { get } from '../api.js';
import { card } from '../kit/blocks.js';
import { el } from '../kit/dom.js';
import { patientFinder, patientTable } from '../kit/patients.js';
import { empty, loaded } from '../kit/states.js';
import { openChart } from './open.js';

/** @returns {HTMLElement} */
export function searchPage() {
  const recent = loaded('', async () => {
    /** @type {Banner[]} */
    const patients = await get('/v1/recent-patients');
    return patients.length ? patientTable(patients, openChart) : empty('None yet', 'Charts that you open appear here.');
  });
  return el('div', 'stack', patientFinder(openChart), card('Recently opened', '', recent));
}
