// Keeps the session alive while the user works, warns before it runs out, and then clears the screen.

import { el } from '../kit/dom.js';
import { prolong, signOut } from './session.js';

const [PROLONG_EVERY_MS, WARNING_MS] = [20_000, 45_000];

/** @param {SignedIn} session */
export function watchIdleness(session) {
  let [prolonged, ends] = [Date.now(), Date.now() + session.seconds * 1000];
  let [wasActive, isFinal] = [false, false];
  const notice = Math.min(WARNING_MS, (ends - prolonged) / 4);
  const warning = el('div', { class: 'toast warning', role: 'alert', popover: 'manual' });
  document.body.append(warning);

  const prolongIfDue = async () => {
    const isDue = Date.now() - prolonged > (ends - Date.now() < notice ? 1000 : PROLONG_EVERY_MS);
    if (!wasActive || !isDue) return;
    [prolonged, wasActive] = [Date.now(), false];
    const renewed = await prolong().catch(() => undefined);
    if (renewed) [ends, isFinal] = [Date.now() + renewed.seconds * 1000, renewed.seconds * 1000 < notice];
  };
  for (const kind of ['keydown', 'pointerdown', 'wheel']) {
    addEventListener(kind, () => (wasActive = true), { capture: true, passive: true });
  }
  // By the clock rather than by one long timer, which stands still while a laptop sleeps.
  const timer = setInterval(() => {
    const left = ends - Date.now();
    if (left <= 0) {
      clearInterval(timer);
      return signOut('Your session timed out, and the screen was cleared.');
    }
    const advice = isFinal ? 'You will need to sign in again.' : 'Press a key or click to stay signed in.';
    const text = left < notice ? `Your session is about to end. ${advice}` : '';
    if (warning.textContent !== text) warning.textContent = text;
    // Signing out empties the page a moment before it is loaded again.
    if (warning.isConnected) warning.togglePopover(left < notice);
    prolongIfDue();
  }, 1000);
}
