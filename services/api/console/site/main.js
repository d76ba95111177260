// Signs the user in, then shows the console.

import { messageOf } from './api.js';
import { watchIdleness } from './session/idle.js';
import { arrival } from './session/provider.js';
import { begin, resume, whyEnded } from './session/session.js';
import { signInPage } from './session/sign-in.js';
import { showShell } from './shell.js';

const LINK = '#link=';

/** @returns {Promise<SignedIn | undefined>} */
async function signIn() {
  const { hash, search, pathname } = location;
  const reply = new URLSearchParams(search);
  if (!hash.startsWith(LINK) && !reply.has('state')) return resume();
  // A secret must not stay in the address bar or the history.
  history.replaceState(null, '', pathname);
  return begin(hash.startsWith(LINK) ? { link: hash.slice(LINK.length) } : { provider: arrival(reply) });
}

// A link that is pasted into an open tab changes only the fragment.
addEventListener('hashchange', (event) => {
  if (!location.hash.startsWith(LINK)) return;
  event.stopImmediatePropagation();
  location.reload();
});
// The back button must not bring back a page whose session has ended.
addEventListener('pageshow', (event) => event.persisted && location.reload());

try {
  const session = await signIn();
  if (session) {
    showShell(session);
    watchIdleness(session);
  } else {
    document.body.replaceChildren(signInPage(whyEnded()));
  }
} catch (error) {
  document.body.replaceChildren(signInPage(messageOf(error)));
}
