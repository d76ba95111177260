// The page for someone who is not signed in.

import { field, form, submit } from '../kit/controls.js';
import { el, LOGO } from '../kit/dom.js';
import { notice } from '../kit/states.js';
import { depart } from './provider.js';

/** @param {string} message @returns {HTMLElement} */
export function signInPage(message) {
  document.title = 'Sign in · Anamnesis';
  const value = new URLSearchParams(location.search).get('tenant') ?? 'default';
  const tenant = el('input', { value, required: true, autocapitalize: 'off' });
  return el(
    'main',
    'sign-in',
    el(
      'div',
      'card stack',
      el('h1', 'brand', el('img', { src: LOGO, alt: '' }), 'Anamnesis'),
      message && notice('info', message),
      form('stack', () => depart(tenant.value.trim()), field('Organisation', tenant), submit('Sign in')),
      el('p', 'muted', 'Or open a one-time link from your administrator. All access to patient records is logged.'),
    ),
  );
}
