// One patient's chart: the banner and its tabs.

import { Failure, get, messageOf } from '../api.js';
import { button, tabs } from '../kit/controls.js';
import { el, fill } from '../kit/dom.js';
import { empty, load, loaded } from '../kit/states.js';
import { banner } from './banner.js';
import { chat } from './chat.js';
import { glassButton } from './glass.js';
import { memoryTab } from './memory.js';
import { openPatient } from './open.js';
import { ordersTab } from './orders.js';
import { resultsTab } from './results.js';
import { summaryTab } from './summary.js';
import { timelineTab } from './timeline.js';

/** @returns {HTMLElement} */
export function chartPage() {
  if (!openPatient) location.replace('#/patients');
  const path = `/v1/patients/${openPatient}`;
  return loaded('chart', async (reload) => {
    try {
      return openPatient && layout(path, await get(`${path}/overview`), reload);
    } catch (error) {
      if (!(error instanceof Failure && error.status === 403)) throw error;
      const why = el('p', '', messageOf(error));
      return [el('h1', 'unseen', 'Chart'), empty('This chart is closed to you', why, glassButton(path, reload))];
    }
  });
}

/** @param {string} path @param {Overview} overview @param {() => void} reopen @returns {Child} */
function layout(path, overview, reopen) {
  const top = el('div');
  /** @type {Chart} */
  const chart = {
    path,
    overview,
    // A new allergy must reach the banner at once.
    changed: () =>
      load(top, async () => {
        chart.overview = await get(`${path}/overview`);
        if (panel.ariaLabel !== 'Ask') show(panel.ariaLabel ?? 'Summary');
        return banner(chart, reopen);
      }),
  };
  const conversation = chat(chart);
  const { list, panel, show } = tabs('Chart', {
    Summary: () => summaryTab(chart),
    Ask: conversation.view,
    Timeline: () => timelineTab(chart),
    Results: () => resultsTab(chart),
    Memory: () => memoryTab(chart),
    Orders: () => ordersTab(chart),
  });
  const ask = () => {
    show('Ask');
    queueMicrotask(conversation.focus);
  };
  const hint = ['Ask about this patient', el('kbd', { 'aria-hidden': 'true' }, '/')];
  const shortcut = button(hint, ask, { class: 'quiet shortcut', 'aria-keyshortcuts': '/' });
  fill(top, banner(chart, reopen));
  return [el('div', 'chart-head', top, el('div', 'chart-tabs', list, shortcut)), panel];
}
