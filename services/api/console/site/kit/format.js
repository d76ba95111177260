// Words, numbers and dates for people.

const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');

/** "eGFR" keeps its small letter. @param {string} text @returns {string} */
export const capitalised = (text) => (/^.\p{Lu}/u.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1));

/** @param {string} text @returns {string} */
export const sentence = (text) => capitalised(text) + (/[.!?]$/.test(text) ? '' : '.');

/** Names that are not written as they are spelt. @type {Record<string, string>} */
const WRITTEN = {
  mrr: 'MRR',
  BTG: 'Emergency',
  HOPERAT: 'Operations',
  HPAYMT: 'Payment',
  HRESCH: 'Research',
  PATRQT: 'Patient’s request',
  TREAT: 'Treatment',
};

/** "goals_of_care" as "Goals of care". @param {string} name @returns {string} */
export const words = (name) => (Object.hasOwn(WRITTEN, name) ? WRITTEN[name] : capitalised(name.replaceAll('_', ' ')));

/** The clinic's words for FHIR's types, where they differ. @type {Record<string, string>} */
const RECORD_KINDS = {
  AllergyIntolerance: 'Allergy',
  Communication: 'Message',
  Condition: 'Problem',
  DiagnosticReport: 'Report',
  DocumentReference: 'Note',
  FamilyMemberHistory: 'Family history',
  MedicationAdministration: 'Medication given',
  MedicationDispense: 'Medication dispensed',
  MedicationRequest: 'Medication order',
  MedicationStatement: 'Medication reported',
  Observation: 'Result',
  Patient: 'Patient details',
  ServiceRequest: 'Order',
};

/** "DocumentReference/7" as "Note", and "CarePlan/2" as "Care plan". @param {string} source @returns {string} */
export function recordKind(source) {
  const [type] = source.split('/');
  if (Object.hasOwn(RECORD_KINDS, type)) return RECORD_KINDS[type];
  return capitalised(type.replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`));
}

/** @param {number} number @returns {string} */
export const figure = (number) =>
  number.toLocaleString('en', Math.abs(number) < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 });

/** @param {number} count @param {string} noun @returns {string} */
export const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? '' : 's'}`;

/** @param {number} share @returns {string} */
export const percent = (share) => `${(share * 100).toFixed(1)}%`;

/** A clinical time's day, as its source wrote it: never moved to another zone, and "1998" stays a year.
 * @param {string | null | undefined} time @returns {string} */
export function day(time) {
  if (!time) return 'No date';
  const [year, month, date] = time.slice(0, 10).split('-');
  return [date && Number(date), MONTHS[Number(month) - 1], year].filter(Boolean).join(' ');
}

/** A clinical time's time of day, if it has one. @param {string | null | undefined} time @returns {string} */
export const clock = (time) => time?.slice(11, 16) ?? '';

/** When the product did something, in the reader's own zone. @param {string} timestamp @returns {string} */
export function moment(timestamp) {
  const time = new Date(timestamp);
  return `${time.getDate()} ${MONTHS[time.getMonth()]} ${time.getFullYear()}, ${time.toTimeString().slice(0, 5)}`;
}

/** Enough of an opaque id to tell two apart. @param {string} id @returns {string} */
export const shortId = (id) => id.slice(0, 8);

/** Joins what is there. @param {...(string | false | null | undefined)} parts @returns {string} */
export const dotted = (...parts) => parts.filter(Boolean).join(' · ');
