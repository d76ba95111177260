// What the product was asked, and what it said, in one event of the log.

import { get } from '../api.js';
import { code, terms } from '../kit/blocks.js';
import { drawer } from '../kit/dialog.js';
import { el } from '../kit/dom.js';
import { counted, moment, sentence } from '../kit/format.js';
import { loaded, notice } from '../kit/states.js';

/** @param {string} title @param {any} value @returns {Child} */
function part(title, value) {
  if (value === null) return undefined;
  const text = typeof value === 'string' ? value : (value.question ?? value.text);
  const whole = code(title, JSON.stringify(value, null, 2));
  const details = typeof value !== 'string' && el('details', '', el('summary', '', 'All that was kept'), whole);
  return [el('h3', '', title), text ? [el('blockquote', '', text), details] : whole];
}

/** @param {number} event */
export const showExchange = (event) =>
  drawer(`Event ${event}`, () =>
    loaded('stack', async () => {
      /** @type {StoredAnswer} */
      const kept = await get(`/v1/audit/answers/${event}`);
      return [
        terms({
          User: kept.subject,
          Time: moment(kept.time),
          Patient: el('span', 'mono', kept.patient),
          Evidence: counted(kept.evidence.length, 'record'),
          Versions: kept.versions.join(', '),
        }),
        kept.withheld
          ? notice('warning', sentence(`not shown: ${kept.withheld}`))
          : [part('Asked', kept.asked), part('Shown', kept.shown)],
      ];
    }),
  );
