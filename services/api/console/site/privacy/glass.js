// Reviewing each time that someone broke the glass.

import { get, post } from '../api.js';
import { aside, badge, card, table } from '../kit/blocks.js';
import { button } from '../kit/controls.js';
import { el } from '../kit/dom.js';
import { moment, shortId } from '../kit/format.js';
import { empty, loaded } from '../kit/states.js';
import { openAuditOf } from './audit.js';

/** @returns {HTMLElement} */
export const glassPage = () =>
  loaded('stack', async (reload) => {
    /** @type {BrokenGlass[]} */
    const all = await get('/v1/audit/broken-glass');
    /** @param {number} event @param {string} label @param {boolean} isJustified */
    const verdict = (event, label, isJustified) =>
      button(
        label,
        () => post(`/v1/audit/broken-glass/${event}/review`, { is_justified: isJustified }).then(reload),
        'small',
      );
    /** @param {BrokenGlass} opening @returns {Child} */
    const outcome = ({ event, review }) =>
      review
        ? [
            review.is_justified ? badge('good', 'Justified') : badge('danger', 'Not justified'),
            aside(`${review.by}, ${moment(review.time)}`),
          ]
        : el('span', 'row whole', verdict(event, 'Justified', true), verdict(event, 'Not justified', false));
    /** @param {string} title @param {BrokenGlass[]} openings @param {HTMLElement} none */
    const list = (title, openings, none) =>
      card(
        title,
        '',
        openings.length
          ? table(title, openings, [
              ['Opened', ({ time, until }) => [moment(time), until && aside(`until ${moment(until)}`)], 'whole sixth'],
              ['User', ({ subject }) => subject, 'whole sixth'],
              [
                'Patient',
                ({ patient }) =>
                  patient &&
                  button(shortId(patient), () => openAuditOf(patient), {
                    class: 'link mono',
                    title: 'Show this chart’s audit log',
                  }),
              ],
              ['Reason given', ({ reason }) => reason ?? el('span', 'muted', 'Erased with the patient'), 'third'],
              ['Review', outcome, 'whole quarter'],
            ])
          : none,
      );
    const [waiting, reviewed] = [all.filter(({ review }) => !review), all.filter(({ review }) => review).reverse()];
    return [
      list('Awaiting review', waiting, empty('Nothing to review', 'Each emergency opening of a chart is listed here.')),
      list('Reviewed', reviewed, empty('None yet')),
    ];
  });
