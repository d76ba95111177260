// The bar at the top, and the page that the address names. An address never names a patient.

import { button } from './kit/controls.js';
import { el, fill, LOGO } from './kit/dom.js';
import { empty, notice } from './kit/states.js';
import { SECTIONS } from './sections.js';
import { hasRole, signOut } from './session/session.js';

/** By then the first page has its content. */
const QUIET_MS = 300;

/** @param {SignedIn} session */
export function showShell(session) {
  const sections = SECTIONS.map(({ title, pages }) => ({
    title,
    pages: pages.filter((page) => hasRole(...page.roles)),
  })).filter(({ pages }) => pages.length);
  const [nav, main] = [el('nav', { 'aria-label': 'Sections' }), el('main', { tabindex: -1 })];
  const user = el('div', 'user', el('span', '', session.subject), el('small', '', session.tenant));
  const brand = el('div', 'brand', el('img', { src: LOGO, alt: '' }), el('span', '', 'Anamnesis'));
  const leave = button('Sign out', () => signOut('You have signed out.'), 'quiet');
  document.body.replaceChildren(el('header', 'top', brand, nav, user, leave), main);

  const route = async () => {
    const address = location.hash;
    const [path, ...steps] = address.slice(2).split('/');
    const section = sections.find(({ pages }) => pages.some((page) => page.path === path)) ?? sections[0];
    if (!section) return fill(main, empty('Your account has no role here', 'Ask an administrator for one.'));
    const page = section.pages.find((page) => page.path === path) ?? section.pages[0];
    main.ariaBusy = 'true';
    const show = await page.load().catch(() => () => notice('danger', 'This page did not arrive. Reload the console.'));
    if (address !== location.hash) return;
    main.ariaBusy = null;
    const listed = section.pages.filter((page) => !page.isUnlisted);
    const tabs = listed.map((one) => link(one.title, one.path, one === page));
    const heading = el('h1', '', listed.length > 1 ? section.title : page.title);
    document.title = `${page.title} · Anamnesis`;
    document.querySelectorAll('dialog.closable').forEach((dialog) => dialog.remove());
    fill(
      nav,
      sections.map((one) => link(one.title, one.pages[0].path, one === section)),
    );
    const content = show(...(page.path === path ? steps.filter((step) => /^[\w-]+$/.test(step)) : []));
    fill(
      main,
      page.isUnlisted
        ? content
        : [
            el(
              'div',
              'page-head',
              heading,
              tabs.length > 1 && el('nav', { class: 'tabs', 'aria-label': 'Pages' }, tabs),
            ),
            el('div', 'page', content),
          ],
    );
    scrollTo(0, 0);
    (mainField() ?? main).focus({ preventScroll: true });
  };
  addEventListener('hashchange', route);
  addEventListener('keydown', focusOnSlash);
  route().then(() => setTimeout(() => loadAhead(sections.flatMap(({ pages }) => pages)), QUIET_MS));
}

/** One by one, so that a click need not wait for them. A failure is told when its page is opened.
 * @param {import('./sections.js').Page[]} pages */
async function loadAhead(pages) {
  for (const page of pages) await page.load().catch(() => {});
}

/** @param {string} title @param {string} path @param {boolean} isCurrent @returns {HTMLElement} */
const link = (title, path, isCurrent) => el('a', { href: `#/${path}`, 'aria-current': isCurrent && 'page' }, title);

/** @returns {HTMLElement | null} */
const mainField = () => document.querySelector('main [aria-keyshortcuts="/"]');

/** @param {KeyboardEvent} event */
function focusOnSlash(event) {
  const isTyping = event.target instanceof Element && event.target.closest('input, textarea, select, dialog');
  if (event.key !== '/' || isTyping || !mainField()) return;
  event.preventDefault();
  mainField()?.click();
  mainField()?.focus();
}
