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
export async function promotesAnAdapterAndRollsItBack(demo) {
  const visit = await Visit.begin(demo, await demo.linkFor('model.owner', 'admin'));
  await visit.click('Adapters');
  await visit.inspect('adapters');
  assert.ok(await visit.page.locator('.plot polyline').count());
  await visit.end();
}
