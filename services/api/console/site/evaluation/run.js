// One run: each suite with its intervals, the ablations, the sweeps and the failing cases.

import { get } from '../api.js';
import { aside, card, padded, table, terms } from '../kit/blocks.js';
import { el } from '../kit/dom.js';
import { capitalised, figure, words } from '../kit/format.js';
import { plot } from '../kit/plot.js';
import { empty } from '../kit/states.js';
import { caseList } from './cases.js';
import { estimate, intervals, suiteName, titleOf, wholePercent } from './figures.js';

/** @param {string} id @returns {Promise<Child>} */
export async function runView(id) {
  /** @type {Run} */
  const run = await get(`/v1/evaluations/${id}`);
  const rows = run.suites.flatMap(({ suite, figures }) => figures.map((one, at) => ({ suite: at ? '' : suite, one })));
  const failing = run.suites.flatMap(({ suite, cases = [] }) =>
    cases.filter(({ passed }) => !passed).map((after) => ({ suite, after })),
  );
  const hasCases = run.suites.length > 0;
  const counts = {
    Passed: hasCases && figure(run.passed),
    Failed: hasCases && figure(run.failed),
    Charts: run.charts,
    Seed: String(run.seed),
    Seconds: figure(Math.ceil(run.seconds)),
  };
  return [
    card(
      titleOf(run),
      el('a', { href: '#/runs' }, 'All runs'),
      padded(terms(counts, 'figures'), aside(`${words(run.split)} split. ${capitalised(run.setup)}`)),
    ),
    hasCases &&
      card(
        'Suites',
        aside('With 95% intervals. For a kind of case, the share that passed'),
        table('Suites', rows, [
          ['Suite', ({ suite }) => suiteName(suite), 'strong'],
          ['Figure', ({ one }) => words(one.name)],
          ['n', ({ one }) => figure(one.n), 'number'],
          ['Value', ({ one }) => estimate(one), 'number'],
          ['0 to 100%', ({ one }) => intervals(one), 'third'],
        ]),
      ),
    run.ablations.length > 0 &&
      card('Ablations', aside('The same cases, with one part changed. With 95% intervals'), ablations(run.ablations)),
    run.sweeps.length > 0 && el('div', 'columns', run.sweeps.map(sweep)),
    hasCases && card('Failing cases', '', failing.length ? caseList(failing) : empty('No case failed')),
  ];
}

/** @param {Run['ablations']} rows @returns {HTMLElement} */
function ablations(rows) {
  /** @param {string} name @returns {import('../kit/blocks.js').Column<Run['ablations'][0]>} */
  const column = (name) => [
    words(name),
    ({ figures }) =>
      figures
        .filter((one) => one.name === name)
        .map((one) => [el('div', 'estimate', estimate(one), aside(`n = ${figure(one.n)}`)), intervals(one)]),
    'sixth',
  ];
  const names = new Set(rows.flatMap(({ figures }) => figures.map(({ name }) => name)));
  return table('Ablations', rows, [['Set-up', ({ setup }) => words(setup), 'strong'], ...[...names].map(column)]);
}

/** @param {Run['sweeps'][0]} sweep @returns {HTMLElement} */
function sweep({ threshold, default: usual, points }) {
  const lines = (points[0]?.figures ?? []).map(({ name }, at) => ({
    name: words(name),
    marks: points.map(({ value, figures }) => ({ x: value, y: figures[at].value })),
  }));
  const drawn = plot({ label: `Figures by ${threshold}`, lines, height: 180, axis: 'number', formatY: wholePercent });
  return card(words(threshold), aside(`The default is ${figure(usual)}`), padded(drawn));
}
