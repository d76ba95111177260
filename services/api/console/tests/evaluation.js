import assert from 'node:assert/strict';

import { TABLET, Visit } from './visit.js';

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
export async function seesABadAdapterRefused(demo) {
  await demo.command('train', 'gate', '--steps', '3', '--no-promote');
  const visit = await Visit.begin(demo, await demo.linkFor('model.owner', 'admin'));
  await visit.click('Adapters');
  await visit.sees('Not judged yet');
  assert.ok(await visit.page.locator('.plot polyline').first().getAttribute('points'));
  await visit.click('Promote');
  await visit.sees('Refused');
  await visit.page.getByText(/\d+ failing cases/).click();
  await visit.sees(/^(kept|dropped): /);
  await visit.inspect('adapters');
  const steps = await visit.page.locator('.plot text[y="236"]').allTextContents();
  assert.deepEqual(steps, ['1', '2', '3']);
  await visit.end();
}

/** Training an adapter that passes takes minutes, so here the server's replies are played. @param {Demo} demo */
export async function promotesAnAdapterAndRollsItBack(demo) {
  const visit = await Visit.begin(demo, await demo.linkFor('model.owner', 'admin'));
  const trained = { id: 'c0ffee00', kind: 'domain', state: 'candidate' };
  await visit.page.route('**/v1/adapters', async (route) => {
    const shipped = (await (await route.fetch()).json()).adapters.at(-1);
    await route.fulfill({ json: { adapters: [{ ...shipped, ...trained }, shipped] } });
  });
  await visit.page.route(`**/v1/adapters/${trained.id}/promote`, (route) => {
    trained.state = 'live';
    return route.fulfill({ json: { id: 'job', state: 'succeeded', done: 1, total: 1, report: trained } });
  });
  await visit.page.route('**/v1/adapters/rollback', (route) => {
    assert.deepEqual(route.request().postDataJSON(), { kind: 'domain' });
    trained.state = 'replaced';
    return route.fulfill({ json: { live: 'default' } });
  });
  await visit.click('Adapters', 'Promote');
  await visit.sees('c0ffee00 is live');
  await visit.inspect('promoted');
  await visit.click('Roll back', 'Roll back');
  await visit.sees('Rolled back to default');
  await visit.sees('Replaced', '.chosen');
  await visit.end();
}

/** Ablations need the generator and minutes, so a kept run is given some. @param {Demo} demo */
export async function readsATableOfAblations(demo) {
  const visit = await Visit.begin(demo, await demo.linkFor('research.fellow', 'researcher'));
  await demo.evaluated;
  const names = ['correct_and_cited', 'written_of_all', 'reached_the_reader', 'abstained', 'wrong'];
  const ablations = ['weights alone', 'retrieval', 'retrieval, adapter and guard'].map((setup, at) => ({
    setup,
    figures: names.map((name) => ({ name, value: at / 2, low: at * 0.4, high: 0.2 + at * 0.4, n: 240 })),
  }));
  await visit.page.route('**/v1/evaluations/*', async (route) => {
    await route.fulfill({ json: { ...(await (await route.fetch()).json()), suites: [], ablations } });
  });
  await visit.click('Evaluation', 'Everything on');
  const table = visit.page.getByRole('group', { name: 'Ablations' });
  assert.match(
    await table.getByRole('row').last().innerText(),
    /adapter and guard\s+100\.0%\s+\(80\.0–100\.0\)\s+n = 240/,
  );
  assert.equal(await visit.page.getByText('No case failed').count(), 0);
  await visit.inspect('ablations');
  await visit.page.setViewportSize(TABLET);
  assert.equal(await table.evaluate((box) => box.scrollWidth - box.clientWidth), 0);
  await visit.end();
}
