// Every browser test, in order, on one demo.

import { after, test } from 'node:test';

import * as clinician from './clinician.js';
import { startDemo } from './demo.js';
import * as engineer from './engineer.js';
import * as evaluation from './evaluation.js';
import * as privacy from './privacy.js';
import * as researcher from './researcher.js';
import * as signIn from './sign-in.js';

const demo = await startDemo();
after(demo.stop);

/** Only a test that failed leaves a page open. */
async function closePages() {
  for (const page of demo.browser.contexts().flatMap((context) => context.pages())) {
    console.log(`The page said:\n${(await page.innerText('body')).slice(0, 1500)}`);
    await page.close();
  }
}

for (const [path, tests] of Object.entries({ clinician, engineer, researcher, evaluation, privacy, signIn })) {
  for (const [name, run] of Object.entries(tests)) {
    test(`${path}: ${name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}`, () =>
      run(demo).finally(closePages));
  }
}
