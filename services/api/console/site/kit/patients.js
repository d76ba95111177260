// Finding a patient, wherever one must be chosen. Even a single match is never picked for the user.

import { post } from '../api.js';
import { badge, table } from './blocks.js';
import { button, field, form, submit } from './controls.js';
import { drawer } from './dialog.js';
import { el } from './dom.js';
import { capitalised, day, moment } from './format.js';
import { empty, load } from './states.js';

/** @param {Banner} patient @returns {string} */
export const nameOf = (patient) => patient.name ?? (patient.withheld ? 'Restricted patient' : 'Unnamed patient');

/** @param {Banner} patient @returns {string} */
export const numbersOf = (patient) => [...new Set(patient.record_numbers.map(({ value }) => value))].join(', ');

/** @param {Banner[]} patients @param {(patient: Banner) => void} onChoice @returns {HTMLElement} */
export const patientTable = (patients, onChoice) =>
  table('Patients', patients, [
    [
      'Name',
      (patient) => [
        button(nameOf(patient), () => onChoice(patient), 'link strong'),
        ' ',
        patient.deceased && badge('plain', 'Deceased'),
      ],
      'third',
    ],
    ['Record number', numbersOf, 'sixth'],
    ['Born', (patient) => patient.birth_date && day(patient.birth_date), 'whole sixth'],
    ['Sex', (patient) => capitalised(patient.sex ?? ''), 'sixth'],
    ['Last feed', (patient) => patient.last_feed && moment(patient.last_feed), 'muted'],
  ]);

/** @param {string} text @returns {Promise<Banner[]>} */
async function find(text) {
  /** @param {object} search @returns {Promise<{patients: Banner[]}>} */
  const by = (search) => post('/v1/patients/search', search);
  const { patients } = await by({ identifier: text });
  return patients.length || !/\p{L}/u.test(text) ? patients : (await by({ name: text })).patients;
}

/** @param {(patient: Banner) => void} onChoice @returns {HTMLElement} */
export function patientFinder(onChoice) {
  const text = el('input', { type: 'search', required: true, pattern: '.*\\S.*', 'aria-keyshortcuts': '/' });
  const found = el('div', { class: 'found', 'aria-live': 'polite' });
  const search = () =>
    load(found, async () => {
      const patients = await find(text.value.trim());
      return patients.length
        ? patientTable(patients, onChoice)
        : empty('No patient matches', 'Give a whole record number, or whole words of the name.');
    });
  return el(
    'div',
    'card',
    form('padded fields', search, field('Name or record number', text), submit('Search')),
    found,
  );
}

/** @param {(patient: Banner) => void} onChoice */
export const choosePatient = (onChoice) =>
  drawer('Choose a patient', (close) =>
    patientFinder((patient) => {
      close();
      onChoice(patient);
    }),
  );
