import assert from 'node:assert/strict';

import { Visit } from './visit.js';

/** @typedef {import('./demo.js').Demo} Demo */

/** @param {Demo} demo @param {string} number @param {string} name @returns {Promise<Visit>} */
async function openChart(demo, number, name) {
  const visit = await Visit.begin(demo, await demo.linkFor('dr.amsel', 'clinician'));
  await visit.choosePatient(number, name);
  await visit.sees(name, '.banner');
  return visit;
}

/** @param {Demo} demo */
export async function readsAChartByKeyboardAndFollowsItsCitations(demo) {
  const visit = await Visit.begin(demo, demo.link);
  const { keyboard } = visit.page;
  await visit.sees('Kwame Lindqvist');
  await keyboard.type('nobody\n');
  await visit.sees('No patient matches');
  await keyboard.press('ControlOrMeta+a');
  await keyboard.type('marchetti\n');
  await visit.sees('100241', '.found');
  await visit.inspect('search');
  for (const key of ['Tab', 'Tab', 'Tab', 'Enter']) await keyboard.press(key);

  for (const text of ['100241', '19 Jul 1954', 'Penicillin']) await visit.sees(text, '.banner');
  await visit.sees(/warfarin.*naproxen|naproxen.*warfarin/i, '.notice');
  await visit.sees('Cardiometabolic');
  await visit.inspect('summary');

  await visit.control('Summary').focus();
  for (const key of ['ArrowRight', 'ArrowRight']) await keyboard.press(key);
  await visit.sees('Discharge summary', '.timeline');
  await visit.inspect('timeline');
  await visit.click('Problems', 'Source: Ankle swelling');
  await visit.sees(/^ankle swelling$/, '.note mark');
  await visit.inspect('source-note');
  await keyboard.press('Escape');

  await visit.click('Results');
  await visit.sees('range 3.5–5.1');
  await visit.inspect('results');
  const pressure = visit.page.locator('.tile').filter({ hasText: 'Blood pressure' });
  await visit.sees('usual range 90–139 / 60–89', '.tile');
  assert.deepEqual(await pressure.locator('.legend span').allInnerTexts(), ['Systolic', 'Diastolic']);
  assert.equal(await pressure.locator('.band').count(), 14);
  assert.equal(await pressure.locator('.line-0 .outside').count(), 4);
  assert.equal(await pressure.locator('.line-1 .outside').count(), 1, 'only the number that is out of range is marked');
  await visit.click('Creatinine');
  await visit.sees('141 umol/L', 'dialog');
  await visit.inspect('result');
  assert.equal(await visit.page.locator('dialog .plot circle').count(), 7, 'the one in other units is plotted too');
  await visit.click('Source: 20 Mar 2025');
  await visit.sees('"value": 141', 'dialog');
  await visit.inspect('source-record');
  await visit.end();
}

/** @param {Demo} demo */
export async function asksAndFlagsAnAnswer(demo) {
  const visit = await openChart(demo, '100241', 'Odile Marchetti');
  await visit.page.keyboard.press('/');
  await visit.inspect('ask-empty');
  await visit.say('Last creatinine?');
  await visit.sees('1.2 mg/dL', '.evidence');
  await visit.say('Can I start amoxicillin?');
  await visit.sees(/penicillin/i, '.evidence .notice');
  await visit.sees(/^Allergy$/, '.evidence .rows');
  await visit.inspect('ask-alert');
  await visit.say('What was her last magnesium?');
  await visit.sees('The chart does not tell', '.current');
  await visit.sees(/penicillin/i, '.turn .notice');

  await visit.say('What happened when she fell on the stairs?');
  await visit.sees('Best match', '.evidence .score');
  await visit.sees('how closely a memory fits the question', '.evidence');
  await visit.sees('11 Jul 2025 · Note', '.evidence');
  assert.doesNotMatch(await visit.page.innerText('main'), /DocumentReference/);
  await visit.inspect('ask');
  await visit.page
    .locator('.evidence')
    .getByRole('button', { name: /stairs/ })
    .first()
    .click();
  await visit.sees(/fall on the stairs/, '.note mark');
  await visit.click('Close');

  await visit.page.locator('.current').getByRole('button', { name: 'Flag' }).click();
  await visit.type('What is wrong', 'It leaves out the cause.');
  await visit.inspect('flag');
  await visit.click('Send for review');
  await visit.sees('Flagged for review');
  await visit.end();
}

/** @param {Demo} demo */
export async function tellsCorrectsForgetsAndOrders(demo) {
  const visit = await openChart(demo, '100377', 'Kwame Lindqvist');
  await visit.sees('None known', '.banner');
  await visit.click('Ask');
  await visit.say('He is allergic to sulfamethoxazole.');
  await visit.sees(/sulfamethoxazole/i, '.banner');
  await visit.say('He lives in Leverett.');
  await visit.say('He has moved to Shutesbury.');
  await visit.sees('Leverett', '.evidence del');
  await visit.say('Order a potassium for next week');
  await visit.inspect('ask-order');
  await visit.click('Confirm and send');
  await visit.sees(/^Sent$/, '.current');

  await visit.click('Memory');
  const row = (/** @type {string} */ text) => visit.page.locator('.rows li').filter({ hasText: text });
  await row('Shutesbury').getByRole('button', { name: 'Correct' }).click();
  await visit.type('What is true', 'He lives in Pelham.');
  await visit.click('Save the correction');
  await row('Shutesbury').waitFor({ state: 'detached' });
  await visit.inspect('memory');
  await row('Pelham').getByRole('button', { name: 'Forget' }).click();
  await visit.click('Forget for good');
  await row('Pelham').waitFor({ state: 'detached' });

  await visit.click('Orders');
  await visit.type('New order', 'Start sulfamethoxazole');
  await visit.click('Propose');
  await visit.sees(/allerg/i, '.checks');
  await visit.inspect('orders');
  await visit.click('Drop');
  await visit.sees('Cancelled');
  await visit.end();
}

/** @param {Demo} demo */
export async function seesRestrictedRecordsOnlyAfterBreakingTheGlass(demo) {
  const visit = await openChart(demo, '100582', 'Noor Castellanos');
  await visit.sees('Nothing recorded', '.banner');
  await visit.sees('Some records are restricted');
  await visit.inspect('restricted');
  assert.doesNotMatch(await visit.page.innerText('main'), /depress/i);
  assert.deepEqual(await visit.page.locator('.top nav a').allInnerTexts(), ['Patients', 'Evaluation']);
  await visit.click('Break the glass');
  await visit.type('Reason', 'Collapsed in the waiting room.');
  await visit.click('Open the whole chart');
  await visit.sees('Major depressive disorder');
  await visit.end();
}

/** @param {Demo} demo */
export async function isToldWhenTheServerCannotBeReached(demo) {
  const visit = await openChart(demo, '100241', 'Odile Marchetti');
  await visit.settle();
  await visit.page.context().setOffline(true);
  await visit.click('Timeline');
  await visit.sees('The server cannot be reached');
  await visit.page.context().setOffline(false);
  await visit.click('Try again');
  await visit.sees('Discharge summary');
  visit.faults = visit.faults.filter((fault) => !fault.includes('ERR_INTERNET_DISCONNECTED'));
  await visit.end();
}
