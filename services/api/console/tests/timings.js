// Times the console's main pages on the demo: from the click until the page is drawn and nothing is loading.

import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { startDemo } from './demo.js';
import { Visit } from './visit.js';

const ROUNDS = 6;
/** Each is reached from the one before, by the control of this name. */
const CHART_STEPS = ['Timeline', 'Results', 'Memory', 'Ask', 'Last creatinine?'];
const STEPS = [
  'Odile Marchetti',
  ...CHART_STEPS,
  'Research',
  'Evaluation',
  'Compare',
  'Adapters',
  'Privacy',
  'Integration',
  'Pending records',
  'API reference',
  'Patients',
];

/** Runs in the page. @param {HTMLElement} [control] Without one, it counts from the start of loading. @returns {Promise<number>} */
async function untilDrawn(control) {
  const started = control ? performance.now() : 0;
  control?.click();
  const frame = () => new Promise(requestAnimationFrame);
  await frame();
  do await frame();
  while (!document.querySelector('main') || document.querySelector('.loading, [aria-busy]'));
  return performance.now() - started;
}

/** Adds a chart ten times the usual size. @param {import('./demo.js').Demo} demo */
async function addLargeChart(demo) {
  const folder = await mkdtemp(join(tmpdir(), 'timings-'));
  await demo.command('generate', folder, '--patients', '1', '--size', 'large', '--seed', '901');
  const { identifier, name } = JSON.parse((await readFile(join(folder, 'charts-0000.ndjson'), 'utf8')).split('\n')[0]);
  await demo.command('ingest', folder);
  await demo.command('wait');
  await rm(folder, { recursive: true });
  return { number: identifier[0].value, name: `${name[0].given[0]} ${name[0].family}` };
}

/** @type {Map<string, number[]>} */
const times = new Map();
/** @param {string} name @param {number} milliseconds */
const note = (name, milliseconds) => times.set(name, [...(times.get(name) ?? []), Math.round(milliseconds)]);

const demo = await startDemo();
await demo.evaluated;
const visit = await Visit.begin(demo, demo.link);
for (let round = 0; round < ROUNDS; round++) {
  note('Loading the console', await visit.page.evaluate(untilDrawn));
  for (const name of STEPS) note(name, await visit.control(name).evaluate(untilDrawn));
  await visit.page.reload();
}
const large = await addLargeChart(demo);
for (let round = 0; round < ROUNDS; round++) {
  await visit.type('Name or record number', large.number);
  note('Finding a patient', await visit.control('Search').evaluate(untilDrawn));
  const found = visit.page.locator('.found').getByRole('button', { name: large.name });
  note('Ten times: opening the chart', await found.evaluate(untilDrawn));
  for (const name of CHART_STEPS) note(`Ten times: ${name}`, await visit.control(name).evaluate(untilDrawn));
  await visit.click('Patients');
  await visit.page.reload();
}
/** @param {number[]} values @returns {number} */
const median = (values) => values.toSorted((one, other) => one - other)[values.length >> 1];
console.table(
  Object.fromEntries(
    [...times].map(([name, [first, ...later]]) => [name, { 'first, ms': first, 'median of later, ms': median(later) }]),
  ),
);
await visit.end();
await demo.stop();
