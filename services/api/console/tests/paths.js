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

for (const [path, tests] of Object.entries({ clinician, engineer, researcher, evaluation, privacy, signIn })) {
  for (const [name, run] of Object.entries(tests)) {
    test(`${path}: ${name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}`, () => run(demo));
  }
}
