// Evaluation runs over time.

import { aside, badge, card, table } from '../kit/blocks.js';
import { el } from '../kit/dom.js';
import { dotted, figure, moment, percent, shortId, words } from '../kit/format.js';
import { plot } from '../kit/plot.js';
import { emptyCard, loaded } from '../kit/states.js';
import { fetchRuns, suiteName, titleOf, wholePercent } from './figures.js';
import { runView } from './run.js';

const MOST_PLOTTED = 30;

/** @param {string} [id] That of the run to show whole. @returns {HTMLElement} */
export const runsPage = (id) =>
  loaded('stack', async () => {
    if (id) return runView(id);
    const runs = await fetchRuns();
    if (!runs.length) return emptyCard('No run has been kept', 'Make one with ', el('code', '', 'anamnesis eval'), '.');
    const suites = new Set(runs.flatMap((run) => run.suites.map(({ suite }) => suite)));
    /** @param {Run} run @returns {Child} */
    function comparison(run) {
      const earlier = runs[runs.indexOf(run) + 1];
      return earlier && el('a', { href: `#/compare/${earlier.id}/${run.id}` }, 'Compare with the one before');
    }
    const list = table('Runs', runs, [
      ['No.', (run) => runs.length - runs.indexOf(run), 'number muted'],
      ['Run', (run) => el('a', { class: 'strong', href: `#/runs/${run.id}` }, run.label || shortId(run.id))],
      ['Started', ({ started }) => moment(started), 'whole'],
      ['Cases from', ({ split, seed }) => `${words(split)} split, seed ${seed}`, 'muted optional'],
      ['Passed', ({ passed }) => figure(passed), 'number'],
      ['Failed', ({ failed }) => (failed ? badge('danger', figure(failed)) : 0), 'number'],
      ['Compare', comparison, 'actions'],
    ]);
    return [
      el(
        'div',
        'tiles',
        [...suites].map((suite) => history(suite, runs)),
      ),
      card('All runs', aside('Plots show each suite’s headline figure and its 95% interval, run by run'), list),
    ];
  });

/** @param {string} name @param {Run[]} runs The latest first. @returns {Child} */
function history(name, runs) {
  const all = runs.flatMap((run, at) => {
    const headline = run.suites.find(({ suite }) => suite === name)?.figures[0];
    return headline ? [{ ...headline, run, number: runs.length - at }] : [];
  });
  const [latest, shown] = [all[0], all.slice(0, MOST_PLOTTED).reverse()];
  if (!latest) return undefined;
  const marks = shown.map(({ value: y, low, high, run }, x) => ({
    x,
    y,
    low,
    high,
    title: dotted(titleOf(run), percent(y)),
  }));
  const axis = shown.map(({ number }) => `#${number}`);
  const label = `${suiteName(name)}, by run: ${marks.map(({ y }) => percent(y)).join(', ')}`;
  return el(
    'div',
    'card tile',
    el('div', 'row', el('h2', 'grow', suiteName(name)), el('span', 'reading', percent(latest.value))),
    aside(dotted(words(latest.name), `${percent(latest.low)} to ${percent(latest.high)}`, `n = ${figure(latest.n)}`)),
    plot({ label, lines: [{ marks }], height: 130, axis, formatY: wholePercent }),
  );
}
