// A researcher's page: the builder, their jobs, and one job's outcome.

import { get } from '../api.js';
import { aside, card, table } from '../kit/blocks.js';
import { button } from '../kit/controls.js';
import { el, fill } from '../kit/dom.js';
import { capitalised, dotted, moment } from '../kit/format.js';
import { stateOf } from '../kit/jobs.js';
import { empty, emptyCard, load } from '../kit/states.js';
import { builder } from './builder.js';
import { jobView } from './job.js';

const MOST_LISTED = 12;

/** @returns {HTMLElement} */
export function cohortsPage() {
  /** @type {string | undefined} */
  let chosen;
  const [list, outcome] = [el('div'), el('div', 'stack')];
  /** @param {Job} job */
  function choose(job) {
    chosen = job.id;
    fill(outcome, jobView(job, refresh, choose));
  }
  const refresh = () =>
    load(list, async () => {
      /** @type {Job[]} */
      const all = await get('/v1/jobs');
      const jobs = all.filter(({ kind }) => kind === 'cohort').slice(0, MOST_LISTED);
      if (!jobs.length) return empty('None yet');
      if (!chosen) choose(jobs[0]);
      return table(
        'Jobs',
        jobs,
        [
          [
            'Job',
            (job) => [
              button(capitalised(dotted(job.question, job.cohort)), () => choose(job), 'link'),
              aside(moment(job.submitted)),
            ],
          ],
          ['State', stateOf],
        ],
        ({ id }) => id === chosen,
      );
    });
  fill(outcome, emptyCard('No job has been started', 'Its progress and results appear here.'));
  refresh();
  return el('div', 'split', el('div', 'stack', builder(choose), card('Your jobs', '', list)), outcome);
}
