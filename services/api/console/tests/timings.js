// Times the console's main pages on the demo: from the click until the page is drawn and nothing is loading.

import { startDemo } from './demo.js';
import { Visit } from './visit.js';

const ROUNDS = 6;
/** Each is reached from the one before, by the control of this name. */
const STEPS = [
  'Odile Marchetti',
  'Timeline',
  'Results',
  'Memory',
  'Ask',
  'Last creatinine?',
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
/** @param {number[]} values @returns {number} */
const median = (values) => values.toSorted((one, other) => one - other)[values.length >> 1];
console.table(
  Object.fromEntries(
    [...times].map(([name, [first, ...later]]) => [name, { 'first, ms': first, 'median of later, ms': median(later) }]),
  ),
);
await visit.end();
await demo.stop();
