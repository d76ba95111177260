// Who the patient is, and what they are allergic to. It stays in sight on every tab.

import { badge, terms } from '../kit/blocks.js';
import { button } from '../kit/controls.js';
import { el, icon } from '../kit/dom.js';
import { capitalised, day, moment } from '../kit/format.js';
import { nameOf, numbersOf } from '../kit/patients.js';
import { notice } from '../kit/states.js';
import { glassButton } from './glass.js';
import { showSource } from './source.js';

/** @param {Chart} chart @param {() => void} reopen @returns {Child} */
export function banner(chart, reopen) {
  const { patient, age, incomplete } = chart.overview;
  const identifiers = terms(
    {
      Born: patient.birth_date && `${day(patient.birth_date)}${age === null ? '' : ` (${age} y)`}`,
      Sex: capitalised(patient.sex ?? ''),
      'Record number': numbersOf(patient),
      'Last feed': patient.last_feed && moment(patient.last_feed),
    },
    'identifiers',
  );
  const name = el('h1', '', nameOf(patient), patient.deceased && badge('dark', 'Deceased'));
  const restricted = 'Some records are restricted, so this chart may be incomplete, allergies and drugs included. ';
  return [
    el('div', 'banner', name, identifiers, terms({ Allergies: allergies(chart) }, 'allergies')),
    incomplete && notice('warning', restricted, glassButton(chart.path, reopen)),
  ];
}

/** Listed, none known, and nothing recorded are three different things. @param {Chart} chart @returns {Child} */
function allergies(chart) {
  const { allergies, no_known_allergy: denial } = chart.overview;
  /** @param {Entry} entry @param {Tone} tone @param {Child} text */
  const cited = (entry, tone, text) => button(text, () => showSource(chart, entry.citations[0]), `badge ${tone}`);
  if (!allergies.length) return denial ? cited(denial, 'good', 'None known') : badge('warning', 'Nothing recorded');
  return allergies.map((entry) => {
    const more = [entry.detail, ...entry.qualifiers].filter(Boolean).join(', ');
    return cited(entry, 'danger', [icon('alert'), entry.label, more && el('span', 'light', `(${more})`)]);
  });
}
