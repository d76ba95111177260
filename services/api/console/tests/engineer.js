import assert from 'node:assert/strict';

import { TABLET, Visit } from './visit.js';

/** @typedef {import('./demo.js').Demo} Demo */

/** @param {Visit} visit @param {string} name @param {string} text */
async function upload(visit, name, text) {
  await visit.page
    .getByLabel(/^File/)
    .setInputFiles({ name, mimeType: 'application/octet-stream', buffer: Buffer.from(text) });
  await visit.page.getByRole('button', { name: 'Upload', exact: true }).click();
}

/** @param {object[]} resources @returns {string} */
const lines = (resources) => resources.map((resource) => `${JSON.stringify(resource)}\n`).join('');

/** @param {string} id @param {string} patient @param {object} more @returns {object} */
const result = (id, patient, more) => ({
  resourceType: 'Observation',
  id,
  status: 'final',
  subject: { reference: `Patient/${patient}` },
  code: { text: 'Urea' },
  effectiveDateTime: '2025-12-01',
  valueQuantity: { value: 6, unit: 'mmol/L' },
  ...more,
});

/** @param {Demo} demo */
export async function uploadsAFileAndReviewsWhatIsPending(demo) {
  const visit = await Visit.begin(demo, await demo.linkFor('interface.engineer', 'ingest'));
  await upload(visit, 'broken.json', '{"resourceType":');
  await visit.sees('“broken.json”', '.problem');
  const records = [
    result('good', 'odile', {}),
    result('early', 'absent', {}),
    result('undated', 'odile', { effectiveDateTime: 'soon' }),
  ];
  await upload(visit, 'marchetti $&.ndjson', lines([...records, { resourceType: 'Claim', id: 'c' }]));
  await visit.sees('Claim (1)');
  await visit.sees('marchetti $&.ndjson line 3', 'table');
  assert.match(
    await visit.page.innerText('.figures'),
    /Stored\s+1\s+Unchanged\s+0\s+Waiting\s+1\s+Held\s+0\s+Rejected\s+1/,
  );
  await visit.inspect('upload');

  await visit.click('Review pending records');
  await visit.sees('Beatrix Oyelaran');
  await visit.sees('uploaded file line 3');
  await visit.inspect('pending');
  await visit.page.setViewportSize(TABLET);
  const table = visit.page.getByRole('group', { name: 'Pending records' });
  assert.equal(await table.evaluate((box) => box.scrollWidth - box.clientWidth), 0);
  const early = visit.page.getByRole('row').filter({ has: visit.page.getByText('Observation/early', { exact: true }) });
  await early.getByRole('button', { name: 'Discard' }).click();
  await visit.click('Discard it');
  await early.waitFor({ state: 'detached' });

  await visit.click('API reference');
  await visit.type('Filter routes', '/ask');
  await visit.page.getByText('/v1/patients/{id}/ask').click();
  await visit.sees('question: string');
  await visit.inspect('reference');
  await visit.end();
}

/** @param {Demo} demo */
export async function markupInARecordStaysText(demo) {
  const markup = '<img src=x onerror=alert(1)><b>bold</b>';
  const visit = await Visit.begin(demo, `${await demo.linkFor(markup, 'ingest,clinician')}`);
  const data = Buffer.from(`🙂 ${markup} She has gout.`).toString('base64');
  await visit.click('Integration');
  await upload(
    visit,
    'markup.ndjson',
    lines([
      { resourceType: 'Patient', id: 'markup', name: [{ family: markup }] },
      result('marked-up', 'markup', { code: { text: markup }, valueQuantity: { value: 1, unit: markup } }),
      {
        resourceType: 'DocumentReference',
        id: 'marked-up',
        status: 'current',
        subject: { reference: 'Patient/markup' },
        content: [{ attachment: { contentType: 'text/plain', data } }],
      },
    ]),
  );
  await visit.sees('All taken in');
  await visit.click('Patients');
  await visit.choosePatient('markup', markup);
  for (const [control, within] of [
    ['Source: Gout', '.note'],
    ['Close', '.banner'],
    ['Timeline', '.timeline'],
    ['Results', '.tile'],
  ]) {
    await visit.click(control);
    await visit.sees(markup, within);
    assert.equal(await visit.page.locator('img[src=x], b').count(), 0);
    if (within === '.note') assert.equal(await visit.page.innerText('.note mark'), 'gout');
  }
  assert.deepEqual(visit.faults, []);
  await assert.rejects(
    visit.page.evaluate(() => (document.body.innerHTML = '<b>')),
    /TrustedHTML/,
  );
  await visit.page.close();
}
