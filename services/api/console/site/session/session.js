// The session. Its token is all that the browser keeps of it, and only for this tab.

import { Failure, send, useToken } from '../api.js';

const [TOKEN, ENDED] = ['token', 'ended'];
const ROUTE = '/console/session';

/** @type {SignedIn | undefined} */
let current;

/** @param {SignedIn} session @returns {SignedIn} */
function keep(session) {
  sessionStorage.setItem(TOKEN, session.token);
  useToken(session.token, () => leave('Your session has ended.'));
  return (current = session);
}

/** Loading the page anew drops all that it held of any patient. @param {string} why */
function leave(why) {
  sessionStorage.removeItem(TOKEN);
  if (!sessionStorage.getItem(ENDED)) sessionStorage.setItem(ENDED, why);
  document.body.replaceChildren();
  history.replaceState(null, '', location.pathname);
  location.reload();
}

/** @param {{link: string} | {provider: object}} proof @returns {Promise<SignedIn>} */
export const begin = async (proof) => keep(await send('POST', ROUTE, proof));

/** Tells the server that the user is still there. @returns {Promise<SignedIn>} */
export const prolong = () => send('PUT', ROUTE, { token: sessionStorage.getItem(TOKEN) });

/** @returns {Promise<SignedIn | undefined>} */
export async function resume() {
  try {
    return sessionStorage.getItem(TOKEN) ? keep(await prolong()) : undefined;
  } catch (error) {
    if (error instanceof Failure && error.status === 401) sessionStorage.removeItem(TOKEN);
    throw error;
  }
}

/** @param {string} why */
export function signOut(why) {
  // The screen is cleared even if the server cannot be told: the session then runs out there.
  fetch(ROUTE, { method: 'DELETE', body: JSON.stringify({ token: current?.token }), keepalive: true }).catch(() => {});
  leave(why);
}

/** Why the last session ended, told once. @returns {string} */
export function whyEnded() {
  const why = sessionStorage.getItem(ENDED) ?? '';
  sessionStorage.removeItem(ENDED);
  return why;
}

/** Any one will do. @param {...Role} roles @returns {boolean} */
export const hasRole = (...roles) => roles.some((role) => current?.roles.includes(role));
