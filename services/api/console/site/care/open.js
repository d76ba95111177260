// Which patient is open is known only to this page's memory.

/** @type {string | undefined} */
export let openPatient;

/** @param {{id: string}} patient */
export function openChart({ id }) {
  openPatient = id;
  location.hash = '#/chart';
}
