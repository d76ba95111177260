// Loading, empty and failed, the same on every page.

import { messageOf } from '../api.js';
import { el, fill, icon } from './dom.js';

const POLL_MS = 500;

/** @param {Tone} tone @param {...Child} children @returns {HTMLElement} */
export const notice = (tone, ...children) =>
  el(
    'div',
    { class: `notice ${tone}`, role: tone === 'danger' && 'alert' },
    icon(tone === 'good' ? 'check' : tone === 'info' ? 'info' : 'alert'),
    el('div', '', children),
  );

/** @param {string} title @param {...Child} advice @returns {HTMLElement} */
export const empty = (title, ...advice) => el('div', 'empty', el('strong', '', title), el('div', '', advice));

/** For a page or a tab with nothing else on it. @param {string} title @param {...Child} advice @returns {HTMLElement} */
export const emptyCard = (title, ...advice) => el('div', 'card', empty(title, advice));

/** @returns {HTMLElement} */
export const loading = () =>
  el('div', { class: 'loading', role: 'status', 'aria-label': 'Loading' }, el('i'), el('i'), el('i'));

/** The latest load of each container, so that a slow earlier one cannot overwrite it. @type {WeakMap<Element, object>} */
const latest = new WeakMap();

/**
 * Fills a container with what `make` gives, or with why it failed and a way to try again.
 * @param {HTMLElement} container @param {() => Promise<Child>} make @returns {Promise<void>}
 */
export async function load(container, make) {
  const turn = {};
  latest.set(container, turn);
  container.ariaBusy = 'true';
  if (!container.hasChildNodes()) fill(container, loading());
  const retry = el('button', { class: 'link', type: 'button', onclick: () => load(container, make) }, 'Try again');
  const content = await make().catch((error) => notice('danger', messageOf(error), ' ', retry));
  if (latest.get(container) !== turn) return;
  const hadFocus = container.contains(document.activeElement);
  fill(container, content);
  container.ariaBusy = null;
  if (hadFocus && !container.contains(document.activeElement)) {
    container.tabIndex = -1;
    container.focus({ preventScroll: true });
  }
}

/**
 * A container that loads its own content. `make` is given the means to load it again.
 * @param {string} style @param {(reload: () => Promise<void>) => Promise<Child>} make @returns {HTMLElement}
 */
export function loaded(style, make) {
  const container = el('div', style);
  /** @returns {Promise<void>} */
  const reload = () => load(container, () => make(reload));
  reload();
  return container;
}

/** @returns {Promise<void>} */
export const pause = () => new Promise((resolve) => setTimeout(resolve, POLL_MS));

/** @param {Tone} tone @param {string} text */
export function toast(tone, text) {
  const shown = el('div', { class: `toast ${tone}`, role: 'alert', popover: 'manual' }, text);
  document.querySelector('.toast:not(.warning)')?.remove();
  // All that lies outside an open dialog is inert, and would not be read out.
  ([...document.querySelectorAll('dialog[open]')].pop() ?? document.body).append(shown);
  shown.showPopover();
  setTimeout(() => shown.remove(), tone === 'danger' ? 10_000 : 4000);
}
