import assert from 'node:assert/strict';

import { Visit } from './visit.js';

/** @param {import('./demo.js').Demo} demo */
export async function buildsACohortAndDownloadsItsResults(demo) {
  const visit = await Visit.begin(demo, await demo.linkFor('research.fellow', 'researcher'));
  await visit.sees('No job has been started');
  await visit.click('Start the job');
  await visit.sees('Give a criterion, a question, or both.');

  const criterion = visit.page.getByLabel('Criterion', { exact: true });
  await criterion.fill('atrial fibrillation');
  await visit.click('Add a criterion');
  await visit.page.getByLabel('Include or exclude').last().selectOption('exclude');
  await criterion.last().fill('Does the patient have asthma?');
  await visit.type('Age from', '60');
  await visit.type('Question for each patient', 'What was the last INR?');
  await visit.click('Start the job');
  await visit.sees('Succeeded', '.progress');
  await visit.sees(/NOT Does the patient have asthma/);
  await visit.sees('Last INR: 2.5');
  await visit.inspect('cohort');

  const table = await visit.download('CSV');
  const shown = await visit.page.getByRole('group', { name: 'Results' }).getByRole('row').count();
  assert.equal(table.match(/^[\da-f]{8}-[\da-f-]{27},/gm)?.length, shown - 1);
  assert.doesNotMatch(table, /Marchetti/);
  await visit.end();
}
