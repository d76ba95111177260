import assert from 'node:assert/strict';

import { Visit } from './visit.js';

/** @typedef {import('./demo.js').Demo} Demo */

/** @param {Demo} demo */
export async function followsRunsDownToACase(demo) {
  const visit = await Visit.begin(demo, await demo.linkFor('research.fellow', 'researcher'));
  await demo.evaluated;
  await visit.click('Evaluation');
  await visit.sees('Everything on');
  await visit.inspect('runs');
  await visit.click('Keywords only, no safety rules');
  await visit.sees(/^\d+\.\d%$/, 'table');
  await visit.page.locator('.routes summary').first().waitFor();
  await visit.inspect('run');

  await visit.click('All runs', 'Compare with the one before');
  await visit.sees(/cases in both runs/);
  await visit.inspect('compare');
  await visit.page.locator('summary').filter({ hasText: 'Mended' }).first().click();
  for (const term of ['Expected', 'Before', 'After']) await visit.sees(term, 'details[open]');
  await visit.inspect('case');
  await visit.end();
}

/** @param {Demo} demo */
export async function reviewsAFlaggedAnswer(demo) {
  const visit = await Visit.begin(demo, await demo.linkFor('dr.reviewer', 'clinician'));
  await visit.click('Evaluation');
  const flagged = visit.page.locator('section').filter({ hasText: 'dr.havili' });
  await flagged.waitFor();
  await visit.inspect('review');
  await flagged.getByRole('button', { name: 'Make it an evaluation case' }).click();
  await flagged.waitFor({ state: 'detached' });
  await visit.end();
}

/** @param {Demo} demo */
export async function seesABadAdapterRefusedAndAsksForARollback(demo) {
  const { id } = JSON.parse(await demo.command('train', 'gate', '--steps', '3', '--no-promote', '--json'));
  const visit = await Visit.begin(demo, await demo.linkFor('model.owner', 'admin'));
  await visit.click('Adapters');
  await visit.sees('Not judged yet');
  assert.ok(await visit.page.locator('.plot polyline').first().getAttribute('points'));
  await visit.click('Promote');
  await visit.sees('Refused');
  await visit.page.getByText(/\d+ failing cases/).click();
  await visit.sees(/^(kept|dropped): /);
  await visit.inspect('adapters');

  // Training one that passes takes minutes, so the page is told that this one is live, and the server knows better.
  await visit.page.route('**/v1/adapters', async (route) => {
    const { adapters } = await (await route.fetch()).json();
    await route.fulfill({
      json: { adapters: adapters.map((one) => (one.id === id ? { ...one, state: 'live' } : one)) },
    });
  });
  await visit.click('Runs', 'Adapters', 'Roll back', 'Roll back');
  await visit.sees('No trained gate adapter is live.', 'dialog');
  await visit.end();
}
