// Cards, badges, figures and tables.

import { el } from './dom.js';

/** @param {Child} title @param {Child} actions @param {...Child} children @returns {HTMLElement} */
export const card = (title, actions, ...children) =>
  el('section', 'card', el('div', 'card-head', el('h2', '', title), el('div', 'row', actions)), children);

/** A card's content that is not a table or a list. @param {...Child} children @returns {HTMLElement} */
export const padded = (...children) => el('div', 'padded stack', children);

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
 * @param {string} label @param {Row[]} rows @param {Column<Row>[]} columns @param {(row: Row) => boolean} [isChosen]
 * @returns {HTMLElement}
 */
export function table(label, rows, columns, isChosen) {
  const headings = columns.map(([heading, , style]) =>
    el('th', { scope: 'col', class: style }, el('span', style === 'actions' ? 'unseen' : '', heading)),
  );
  const lines = rows.map((row) =>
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
