// The API's routes, from its own OpenAPI description.

import { get } from '../api.js';
import { badge, code, table } from '../kit/blocks.js';
import { field } from '../kit/controls.js';
import { el } from '../kit/dom.js';
import { loaded } from '../kit/states.js';
import { outline } from './schema.js';

/** @type {Record<string, Tone>} */
const METHODS = { get: 'info', post: 'good', put: 'warning', delete: 'danger' };

/** @returns {HTMLElement} */
export const referencePage = () =>
  loaded('stack', async () => {
    /** @type {OpenApi} */
    const { paths, components } = await get('/openapi.json');
    const routes = Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => route(method, path, operation, components.schemas)),
    );
    const filter = el('input', { type: 'search', 'aria-keyshortcuts': '/' });
    filter.addEventListener('input', () => {
      const wanted = filter.value.trim().toLowerCase();
      routes.forEach((one) => (one.hidden = !one.firstChild?.textContent?.toLowerCase().includes(wanted)));
    });
    const whole = el('a', { href: '/openapi.json', download: 'openapi.json' }, 'openapi.json');
    return [
      el('p', 'muted', 'Routes under /v1 take JSON and a bearer token. For a client generator, use ', whole, '.'),
      field('Filter routes', filter),
      el('div', 'card routes', routes),
    ];
  });

/** @param {string} method @param {string} path @param {Operation} operation @param {Record<string, Schema>} schemas */
function route(method, path, operation, schemas) {
  const title = [
    badge(METHODS[method], method.toUpperCase()),
    el('span', 'mono', path),
    el('span', 'muted', withCode(operation.summary)),
  ];
  const details = el('details', '', el('summary', '', title));
  /** @param {string} heading @param {Contents | undefined} contents @returns {Child} */
  const body = (heading, contents = {}) => {
    const schema = Object.values(contents)[0]?.schema;
    return [
      el('h2', '', `${heading} `, el('span', 'muted light', Object.keys(contents).join(', '))),
      schema && code(heading, outline(schema, schemas)),
    ];
  };
  const describe = () =>
    el(
      'div',
      'padded stack tight',
      operation.description && el('p', '', withCode(operation.description)),
      operation.parameters &&
        table('Parameters', operation.parameters, [
          ['Parameter', ({ name }) => name, 'mono'],
          ['In', (parameter) => parameter.in],
          ['Type', ({ schema }) => outline(schema, schemas), 'mono'],
          ['Meaning', ({ description }) => withCode(description)],
        ]),
      operation.requestBody && body('Request', operation.requestBody.content),
      Object.entries(operation.responses).map(
        ([status, { content }]) => status !== 'default' && body(`Reply ${status}`, content),
      ),
    );
  details.addEventListener('toggle', () => details.append(describe()), { once: true });
  return details;
}

/** Words between backticks become code. @param {string} [text] @returns {Child} */
function withCode(text = '') {
  return text.split('`').map((part, at) => (at % 2 ? el('code', '', part) : part));
}
