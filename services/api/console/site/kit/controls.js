// Buttons, fields, forms and tabs. Each shows its own failure, and cannot be set off twice at once.

import { messageOf } from '../api.js';
import { el, fill } from './dom.js';
import { notice, toast } from './states.js';

/** @param {HTMLElement} control @param {() => unknown} work @param {(message: string) => void} onFailure */
async function whileBusy(control, work, onFailure) {
  if (control.ariaBusy) return;
  control.ariaBusy = 'true';
  try {
    await work();
  } catch (error) {
    onFailure(messageOf(error));
  } finally {
    control.ariaBusy = null;
  }
}

/** @param {Child} label @param {() => unknown} work @param {Attributes} [attributes] @returns {HTMLButtonElement} */
export function button(label, work, attributes = '') {
  const control = el('button', attributes, label);
  control.type = 'button';
  control.addEventListener('click', () => whileBusy(control, work, (message) => toast('danger', message)));
  return control;
}

/** @param {string} label @param {string} [style] @returns {HTMLButtonElement} */
export const submit = (label, style = 'primary') => el('button', { class: style, type: 'submit' }, label);

/**
 * Nothing typed into it is offered to the browser's autofill or to its spelling service.
 * @param {string} style @param {() => unknown} work @param {...Child} children @returns {HTMLFormElement}
 */
export function form(style, work, ...children) {
  const problem = el('div', 'problem');
  const whole = el('form', { class: style, autocomplete: 'off', spellcheck: 'false' }, children, problem);
  whole.addEventListener('submit', (event) => {
    event.preventDefault();
    fill(problem);
    whileBusy(whole, work, (message) => fill(problem, notice('danger', message)));
  });
  return whole;
}

/** @param {string} label @param {HTMLElement} control @param {string} [hint] @returns {HTMLElement} */
export const field = (label, control, hint) =>
  el('label', 'field', el('span', '', label), control, hint && el('small', '', hint));

/** @param {string} label @param {HTMLInputElement} control @returns {HTMLElement} */
export const tick = (label, control) => el('label', 'tick', control, label);

/** @param {[value: string, label: string][]} options @param {string} [chosen] @returns {HTMLSelectElement} */
export const select = (options, chosen) =>
  el(
    'select',
    '',
    options.map(([value, label]) => el('option', { value, selected: value === chosen }, label)),
  );

/**
 * One of several filters, the first at the start.
 * @param {string} label @param {[value: string, label: string][]} options @param {(value: string) => void} onChoice
 * @returns {HTMLElement}
 */
export function choices(label, options, onChoice) {
  const buttons = options.map(([value, text], at) =>
    button(
      text,
      () => {
        buttons.forEach((one, place) => (one.ariaPressed = String(place === at)));
        onChoice(value);
      },
      { 'aria-pressed': String(at === 0) },
    ),
  );
  return el('div', { class: 'choices', role: 'group', 'aria-label': label }, buttons);
}

/**
 * Tabs that the arrow keys move among. `show` opens one by its title.
 * @param {string} label @param {Record<string, () => Child>} panels
 * @returns {{list: HTMLElement, panel: HTMLElement, show: (title: string) => void}}
 */
export function tabs(label, panels) {
  const [titles, panel] = [Object.keys(panels), el('div', { class: 'page', role: 'tabpanel' })];
  const buttons = titles.map((title) => button(title, () => show(title), { role: 'tab' }));
  /** @param {string} title */
  function show(title) {
    buttons.forEach((one, at) => {
      one.ariaSelected = String(titles[at] === title);
      one.tabIndex = titles[at] === title ? 0 : -1;
    });
    panel.ariaLabel = title;
    fill(panel, panels[title]());
  }
  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const step = { ArrowRight: 1, ArrowLeft: titles.length - 1 }[event.key];
    if (!step) return;
    const next = (buttons.findIndex((one) => one === event.target) + step) % titles.length;
    show(titles[next]);
    buttons[next].focus();
  }
  show(titles[0]);
  return { list: el('div', { class: 'tabs', role: 'tablist', 'aria-label': label, onkeydown }, buttons), panel, show };
}
