// One adapter: its loss curve, what it was taught from, and the checks that it had to pass.

import { aside, badge, card, padded, table, terms } from '../kit/blocks.js';
import { el } from '../kit/dom.js';
import { counted, dotted, figure, shortId, words } from '../kit/format.js';
import { plot } from '../kit/plot.js';
import { empty } from '../kit/states.js';

/** @param {Adapter} adapter @returns {HTMLElement} */
export function adapterView({ id, curve, checks, lineage, best_step: best, seconds, created_by: by, seed }) {
  const lines = [
    { name: 'Training loss', isBare: true, marks: curve.map(({ step, loss }) => ({ x: step, y: loss })) },
    {
      name: 'Validation loss',
      marks: curve.flatMap(({ step, validation: y }) =>
        y === null ? [] : [{ x: step, y, title: `Step ${step}: ${figure(y)}` }],
      ),
    },
  ];
  const label = `Loss by step, from ${figure(curve[0]?.loss ?? 0)} to ${figure(curve.at(-1)?.loss ?? 0)}`;
  const sources = dotted(
    counted(lineage.examples, 'example'),
    lineage.generated_charts > 0 && counted(lineage.generated_charts, 'generated chart'),
    lineage.written_by && `${figure(lineage.written)} written by ${lineage.written_by}`,
    counted(lineage.patients, 'patient'),
    lineage.corrections > 0 && counted(lineage.corrections, 'correction'),
  );
  const verdicts = table('Checks', checks, [
    ['Check', ({ name }) => words(name)],
    ['Value', ({ value }) => figure(value), 'number'],
    ['Limit', ({ limit }) => figure(limit), 'number muted'],
    ['Outcome', ({ passed }) => (passed ? badge('good', 'Passed') : badge('danger', 'Failed'))],
  ]);
  return el(
    'div',
    'columns',
    card(
      `Loss of ${shortId(id)}, by step`,
      best > 0 && aside(`The weights of step ${figure(best)} were kept`),
      padded(
        curve.length ? plot({ label, lines, height: 240, axis: 'count' }) : empty('No step has been taken'),
        terms({
          'Taught from': sources,
          Training: dotted(`${figure(Math.ceil(seconds))} s`, `seed ${seed}`, by && `by ${by}`),
        }),
      ),
    ),
    card(
      'Promotion checks',
      '',
      checks.length ? [verdicts, checks.map(failing)] : empty('Not judged yet', 'Promoting it runs the checks.'),
    ),
  );
}

/** @param {Adapter['checks'][0]} check @returns {Child} */
function failing({ name, failures }) {
  const title = el('summary', '', `${words(name)}: ${counted(failures.length, 'failing case')}`);
  return (
    failures.length > 0 &&
    padded(
      el(
        'details',
        '',
        title,
        failures.map((one) => aside(one)),
      ),
    )
  );
}
