// Two runs, figure by figure and case by case.

import { get } from '../api.js';
import { aside, badge, card, table } from '../kit/blocks.js';
import { field, form, select, submit } from '../kit/controls.js';
import { el } from '../kit/dom.js';
import { counted, words } from '../kit/format.js';
import { empty, emptyCard, loaded } from '../kit/states.js';
import { caseList } from './cases.js';
import { estimate, fetchRuns, intervals, suiteName, titleOf } from './figures.js';

const ORDER = ['broke', 'mended', 'still_failing'];

/** Without ids, the last two. @param {string} [one] @param {string} [other] @returns {HTMLElement} */
export const comparePage = (one, other) =>
  loaded('stack', async () => {
    const runs = await fetchRuns();
    if (runs.length < 2)
      return emptyCard('Two runs are needed', 'Make them with ', el('code', '', 'anamnesis eval'), '.');
    /** @type {[string, string][]} */
    const options = runs.map((run) => [run.id, titleOf(run)]);
    const [before, after] = [select(options, one ?? runs[1].id), select(options, other ?? runs[0].id)];
    const go = () => (location.hash = `#/compare/${before.value}/${after.value}`);
    /** @type {Comparison} */
    const { figures, changes, shared } = await get(`/v1/evaluations/${before.value}/compare/${after.value}`);
    const list = table('Figures', figures, [
      ['Suite', (row) => figures[figures.indexOf(row) - 1]?.suite !== row.suite && suiteName(row.suite), 'strong'],
      ['Figure', ({ name }) => words(name)],
      ['Before', (row) => estimate(row.before), 'number'],
      ['After', (row) => estimate(row.after), 'number'],
      ['Change', (row) => difference(row.before, row.after), 'number'],
      ['Before, above after', (row) => intervals(row.before, row.after), 'third optional'],
    ]);
    const worstFirst = changes.toSorted((a, b) => ORDER.indexOf(a.change ?? '') - ORDER.indexOf(b.change ?? ''));
    const none = shared
      ? empty('Every shared case passed in both')
      : empty('These runs share no case', 'Give both the same seed and split.');
    return [
      el('div', 'card', form('padded fields', go, field('Before', before), field('After', after), submit('Compare'))),
      card(
        'Figures',
        aside('For a kind of case, the share that passed. A change is marked where the 95% intervals do not overlap'),
        figures.length ? list : empty('These runs share no suite'),
      ),
      card('Cases', aside(`${counted(shared, 'case')} in both runs`), changes.length ? caseList(worstFirst) : none),
    ];
  });

/** Which way is better depends on the figure, so neither is coloured.
 * @param {Figure} before @param {Figure} after @returns {Child} */
function difference(before, after) {
  const points = ((after.value - before.value) * 100).toLocaleString('en', {
    signDisplay: 'exceptZero',
    minimumFractionDigits: 1,
    maximumFractionDigits: 1,
  });
  return after.low > before.high || after.high < before.low ? badge('info', points) : el('span', 'muted', points);
}
