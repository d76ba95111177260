// Makes the pictures in docs/ from the live demo.

import { fileURLToPath } from 'node:url';

import { startDemo } from './demo.js';
import { Visit } from './visit.js';

const demo = await startDemo();
const visit = await Visit.begin(demo, demo.link);

/** @param {string} name */
async function shoot(name) {
  await visit.settle();
  await visit.page.mouse.move(0, 0);
  await visit.page.screenshot({
    path: fileURLToPath(new URL(`../../../../docs/console-${name}.png`, import.meta.url)),
  });
}

await visit.page.setViewportSize({ width: 1280, height: 720 });
await visit.click('Odile Marchetti', 'Results');
await shoot('results');
await visit.click('Ask');
await visit.say('Why was lisinopril stopped?');
await visit.say('Can I start clarithromycin?');
await shoot('ask');
await demo.evaluated;
await visit.click('Evaluation');
await shoot('evaluation');
await visit.end();
await demo.stop();
