import assert from 'node:assert/strict';

import { AUDIENCE, CLIENT, startProvider, USER } from './provider.js';
import { Visit } from './visit.js';

/** @typedef {import('./demo.js').Demo} Demo */

/** @param {Visit} visit @returns {Promise<string>} */
const tokenOf = (visit) => visit.page.evaluate(() => sessionStorage.getItem('token'));

/** Waits until the server refuses it. @param {Demo} demo @param {string} token */
async function untilRefused(demo, token) {
  const headers = { Authorization: `Bearer ${token}` };
  for (let tries = 0; (await fetch(`${demo.origin}/v1/recent-patients`, { headers })).status !== 401; tries++) {
    assert.ok(tries < 100, 'the session goes on');
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

/** @param {Demo} demo */
export async function aLinkWorksOnceAndASessionUntilSigningOut(demo) {
  const link = await demo.linkFor('dr.amsel', 'clinician');
  const visit = await Visit.begin(demo, link);
  await visit.sees('Recently opened');
  assert.doesNotMatch(visit.page.url(), /link/);
  await visit.page.reload();
  await visit.sees('dr.amsel', '.top');
  const token = await tokenOf(visit);
  await visit.click('Sign out');
  await visit.sees('You have signed out.');
  await untilRefused(demo, token);
  await visit.page.goto(link);
  await visit.sees('This link has been used, or has expired.');
  await visit.inspect('sign-in');
  await visit.end();
}

/** @param {Demo} demo */
export async function anIdleScreenIsCleared(demo) {
  const visit = await Visit.begin(demo, demo.origin);
  await visit.page.clock.install();
  await visit.page.goto(await demo.linkFor('dr.amsel', 'clinician'));
  await visit.choosePatient('100241', 'Odile Marchetti');
  await visit.sees('Penicillin', '.banner');
  const [token, { clock }] = [await tokenOf(visit), visit.page];
  const warning = visit.page.getByText('Your session is about to end');
  /** @param {string} time */
  const work = async (time) => {
    await visit.page.keyboard.press('Shift');
    await Promise.all([visit.page.waitForResponse('**/console/session'), clock.fastForward(time)]);
    await visit.settle();
  };
  await work('00:30');
  await clock.fastForward('14:25');
  await warning.waitFor();
  await work('00:02');
  await warning.waitFor({ state: 'hidden' });
  await clock.fastForward('15:01');
  await visit.sees('Your session timed out');
  assert.doesNotMatch(await visit.page.content(), /Marchetti/);
  await untilRefused(demo, token);
  await visit.end();
}

/** @param {Demo} demo */
export async function theTenantsProviderSignsAUserIn(demo) {
  const { issuer, stop } = await startProvider();
  const visit = await Visit.begin(demo, demo.origin, issuer);
  await visit.click('Sign in');
  await visit.sees('No identity provider is set up');
  await demo.command('provider', 'add', issuer, '--audience', AUDIENCE);
  await demo.command('tenant', 'set', 'console', JSON.stringify({ sign_in: { issuer, client_id: CLIENT } }));

  // An attempt is left half done, so that its state and its code are stale for the next two.
  await visit.click('Sign in');
  const stale = new URL(await visit.control('Continue').getAttribute('href'));
  await visit.page.goto(demo.origin);
  await visit.click('Sign in');
  await visit.control('Continue').waitFor();
  await visit.page.goto(stale.href);
  await visit.sees('This sign-in was not begun here.');
  await visit.click('Sign in');
  const fresh = new URL(await visit.control('Continue').getAttribute('href'));
  stale.searchParams.set('state', fresh.searchParams.get('state'));
  await visit.page.goto(stale.href);
  await visit.sees('The identity provider refused this sign-in.');

  await visit.click('Sign in', 'Continue');
  await visit.sees(USER, '.top');
  assert.equal(new URL(visit.page.url()).search, '');
  await visit.choosePatient('100241', 'Odile Marchetti');
  await visit.sees('Penicillin', '.banner');
  await visit.settle();
  await demo.command('user', 'revoke', USER);
  await visit.click('Timeline');
  await visit.sees('Your session has ended.');
  stop();
  await visit.end();
}
