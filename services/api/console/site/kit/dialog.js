// Dialogs. The browser keeps the focus inside one, closes it on Escape, and gives the focus back.

import { button, form, submit } from './controls.js';
import { el, icon } from './dom.js';

/** @param {string} style @param {string} title @param {(close: () => void) => Child} content */
function show(style, title, content) {
  const dialog = el('dialog', { class: `closable ${style}`, 'aria-label': title, closedby: 'any' });
  const close = () => dialog.close();
  const closer = button(icon('close'), close, { class: 'quiet square', 'aria-label': 'Close' });
  dialog.append(el('div', 'card-head', el('h2', '', title), closer), el('div', 'padded stack', content(close)));
  dialog.addEventListener('close', () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  /** @type {HTMLElement | null} */ (dialog.querySelector('input, textarea'))?.focus();
}

/** A panel at the side of the page. @param {string} title @param {(close: () => void) => Child} content */
export const drawer = (title, content) => show('drawer', title, content);

/**
 * Asks before acting, and stays open if the action fails.
 * @param {{title: string, action: string, isDestructive?: boolean, work: () => Promise<unknown>}} request
 * @param {...Child} children
 */
export function confirm({ title, action, isDestructive, work }, ...children) {
  show('modal', title, (close) =>
    form(
      'stack',
      () => work().then(close),
      children,
      el('div', 'row end', button('Cancel', close), submit(action, isDestructive ? 'destructive' : 'primary')),
    ),
  );
}
