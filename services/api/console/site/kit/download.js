// Saving a file. A link cannot carry the session's token, so the page fetches it first.

import { request } from '../api.js';
import { el } from './dom.js';

const KEPT_MS = 10_000;

/** @param {string} name @param {Blob} content */
function save(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  el('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

/** @param {string} name @param {unknown} value */
export const saveJson = (name, value) => save(name, new Blob([JSON.stringify(value, null, 2)]));

/** @param {string} name @param {string} path @returns {Promise<void>} */
export const download = async (name, path) => save(name, await (await request(path)).blob());
