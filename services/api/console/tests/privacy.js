import assert from 'node:assert/strict';

import { Visit } from './visit.js';

/** @typedef {import('./demo.js').Demo} Demo */

/** @param {Demo} demo */
export async function searchesTheLogAndReviewsBrokenGlass(demo) {
  const visit = await Visit.begin(demo, await demo.linkFor('privacy.officer', 'auditor'));
  const numbers = async () => (await visit.page.locator('tbody td:first-child').allInnerTexts()).map(Number);
  await visit.sees('The chain is whole.');
  await visit.inspect('audit');
  assert.equal(
    await visit.page
      .locator('tbody td:nth-child(3)')
      .first()
      .evaluate((cell) => getComputedStyle(cell).whiteSpace),
    'nowrap',
  );
  const first = await numbers();
  await visit.click('Earlier');
  await visit.control('Later').waitFor();
  assert.equal((await numbers())[0], first[first.length - 1] - 1, 'the next page goes on where this one ends');

  await visit.page.getByLabel('Refusals only').check();
  await visit.click('Search');
  await visit.sees('Refused: forbidden');
  await visit.settle();
  assert.doesNotMatch(await visit.page.innerText('tbody'), /Allowed/);

  await visit.page.getByLabel('Refusals only').uncheck();
  await visit.type('User', 'dr.havili');
  await visit.click('Any patient');
  await visit.choosePatient('100241', 'Odile Marchetti');
  await visit.settle();
  assert.equal((await visit.download('CSV')).trim().split('\n').length, (await numbers()).length + 1);
  await visit.page.getByRole('row', { name: /Ask/ }).getByRole('button', { name: 'View' }).first().click();
  await visit.sees('What was her last A1c?', 'dialog');
  await visit.inspect('audit-answer');

  await visit.click('Close', 'Emergency access');
  await visit.sees('Brought in confused overnight');
  await visit.click('Justified');
  await visit.sees(/^privacy.officer, /);
  await visit.inspect('glass');
  await visit.end();
}

/** @param {Demo} demo */
export async function erasesAPatientUnlessTheyAreOnHold(demo) {
  await demo.command('safeguards', 'hold', '-p', '100582', '--reason', 'an open claim');
  const visit = await Visit.begin(demo, await demo.linkFor('records.manager', 'admin,auditor'));
  await visit.click('Privacy', 'Erasure');
  await visit.choosePatient('100582', 'Noor Castellanos');
  await visit.sees('blocks erasure: an open claim');

  await visit.choosePatient('100377', 'Kwame Lindqvist');
  await visit.type('Type 100377 to confirm', '100582');
  await visit.click('Erase for good');
  await visit.sees('nothing was erased');
  await visit.inspect('erasure');
  await visit.type('Type 100377 to confirm', '100377');
  await visit.click('Erase for good');
  await visit.sees('Erasure receipt');
  await visit.inspect('receipt');
  assert.equal(JSON.parse(await visit.download('Save the receipt')).erased_by, 'records.manager');

  await visit.click('Done');
  await visit.type('Name or record number', '100377');
  await visit.click('Search');
  await visit.sees('No patient matches');
  await visit.click('Audit log');
  await visit.sees('The chain is whole.');
  await visit.end();
}
