// Following a job of any kind.

import { get } from '../api.js';
import { badge } from './blocks.js';
import { el } from './dom.js';
import { figure, words } from './format.js';
import { pause } from './states.js';

/** @type {Record<Job['state'], Tone>} */
const TONES = { queued: 'plain', running: 'info', succeeded: 'good', failed: 'danger', cancelled: 'plain' };

/** @param {Job} job @returns {boolean} */
export const isOpen = (job) => job.state === 'queued' || job.state === 'running';

/** @param {Job} job @returns {HTMLElement} */
export const stateOf = (job) => badge(TONES[job.state], words(job.state));

/** @param {Job} job @returns {HTMLElement} */
const progressOf = (job) =>
  el(
    'div',
    'row progress',
    stateOf(job),
    el('progress', { max: job.total || 1, value: job.done, 'aria-label': 'Progress' }),
    job.total > 0 && el('span', 'muted', `${figure(job.done)} of ${figure(job.total)}`),
  );

/**
 * Shows a job's progress until it ends, or until `place` leaves the page.
 * @param {Job} job @param {HTMLElement} place @returns {Promise<Job>}
 */
export async function follow(job, place) {
  place.replaceChildren(progressOf(job));
  while (isOpen(job)) {
    await pause();
    if (!place.isConnected) break;
    job = await get(`/v1/jobs/${job.id}`);
    place.replaceChildren(progressOf(job));
  }
  return job;
}
