// Cards, badges, figures and tables.

import { button } from './controls.js';
import { add, el } from './dom.js';

/** @param {Child} title @param {Child} actions @param {...Child} children @returns {HTMLElement} */
export const card = (title, actions, ...children) =>
  el('section', 'card', el('div', 'card-head', el('h2', '', title), el('div', 'row', actions)), children);

/** A card's content that is not a table or a list. @param {...Child} children @returns {HTMLElement} */
export const padded = (...children) => el('div', 'padded stack', children);

/** A list whose first `most` items are shown at once. @param {HTMLElement[]} items @param {number} [most] @returns {HTMLElement} */
export function rows(items, most = Infinity) {
  const more = el('li', '', button(`Show all ${items.length}`, showAll, 'link'));
  const list = el('ul', { class: 'rows', tabindex: -1 }, items.slice(0, most), items.length > most && more);
  function showAll() {
    more.remove();
    add(list, items.slice(most));
    list.focus({ preventScroll: true });
  }
  return list;
}

/** @param {Tone} tone @param {Child} text @returns {HTMLElement} */
export const badge = (tone, text) => el('span', `badge ${tone}`, text);

/** @param {...Child} children @returns {HTMLElement} */
export const aside = (...children) => el('small', 'aside', children);

/** Terms and their values. Those without a value are left out.
 * @param {Record<string, Child>} values @param {string} [style] @returns {HTMLElement} */
export const terms = (values, style = 'terms') =>
  el(
    'dl',
    style,
    Object.entries(values)
      .filter(([, value]) => value || value === 0)
      .map(([term, value]) => el('div', '', el('dt', '', term), el('dd', '', value))),
  );

/**
 * @template Row
 * @typedef {[heading: string, cell: (row: Row) => Child, style?: string]} Column
 */

/**
 * A column of the style `actions` has its heading only for screen readers.
 * @template Row
 * @param {string} label @param {Row[]} all @param {Column<Row>[]} columns @param {(row: Row) => boolean} [isChosen]
 * @returns {HTMLElement}
 */
export function table(label, all, columns, isChosen) {
  const headings = columns.map(([heading, , style]) =>
    el('th', { scope: 'col', class: style }, el('span', style === 'actions' ? 'unseen' : '', heading)),
  );
  const lines = all.map((row) =>
    el(
      'tr',
      isChosen?.(row) ? 'chosen' : '',
      columns.map(([, cell, style]) => el('td', style, cell(row))),
    ),
  );
  const whole = el('table', '', el('thead', '', el('tr', '', headings)), el('tbody', '', lines));
  return el('div', { class: 'scroller', tabindex: 0, role: 'group', 'aria-label': label }, whole);
}

/** @param {string} label @param {string} text @returns {HTMLElement} */
export const code = (label, text) => el('pre', { tabindex: 0, role: 'group', 'aria-label': label }, text);
