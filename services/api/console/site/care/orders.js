// Proposed actions: their checks, and confirming or dropping them.

import { get, post } from '../api.js';
import { aside, badge, card } from '../kit/blocks.js';
import { button, field, form, submit } from '../kit/controls.js';
import { el, icon } from '../kit/dom.js';
import { capitalised, day, dotted, moment, words } from '../kit/format.js';
import { emptyCard, loaded } from '../kit/states.js';

/** @type {Record<string, Tone>} */
const TONES = { proposed: 'warning', cancelled: 'plain', rejected: 'danger', failed: 'danger', sending: 'info' };

/** @param {Chart} chart @returns {Promise<Order[]>} */
const fetchOrders = async (chart) => /** @type {{orders: Order[]}} */ (await get(`${chart.path}/orders`)).orders;

/** @param {Chart} chart @returns {HTMLElement} */
export const ordersTab = (chart) =>
  loaded('stack', async (reload) => {
    const orders = await fetchOrders(chart);
    const text = el('input', { required: true, maxlength: 4000, placeholder: 'Order a potassium for next week' });
    const propose = () => post(`${chart.path}/orders`, { text: text.value }).then(reload);
    const latestFirst = orders.toSorted((one, other) => other.changed.localeCompare(one.changed));
    return [
      el('div', 'card', form('padded fields', propose, field('New order', text), submit('Propose'))),
      latestFirst.map((order) => orderCard(chart, order)),
      !orders.length && emptyCard('No orders', 'A proposal is checked, and sent only once you confirm it.'),
    ];
  });

/** @param {Chart} chart @param {Order} order @returns {HTMLElement} */
export function orderCard(chart, order) {
  const [isOpen, steps] = [['proposed', 'failed'].includes(order.state), order.checks?.steps ?? []];
  const has = (/** @type {string} */ wanted) => steps.some(({ finding }) => finding === wanted);
  const reason = el('input', { required: true, maxlength: 2000 });
  const path = `${chart.path}/orders/${order.id}`;
  /** @param {Order} changed */
  const become = (changed) => shown.replaceWith(orderCard(chart, changed));
  async function send() {
    try {
      become(await post(`${path}/confirm`, { reason: reason.value || undefined }));
    } catch (error) {
      // The checks run again on confirming, and may have found something new.
      const now = (await fetchOrders(chart)).find(({ id }) => id === order.id);
      if (!now || JSON.stringify([now.state, now.checks]) === JSON.stringify([order.state, order.checks])) throw error;
      become(now);
    }
  }
  const checks = steps.map(({ finding, name, text }) =>
    el(
      'li',
      finding,
      icon(finding === 'passed' ? 'check' : 'alert'),
      el('span', '', el('strong', '', `${words(name)}: `), text),
    ),
  );
  const about = dotted(
    order.due && `Due ${day(order.due)}`,
    order.is_urgent && 'Urgent',
    order.reason,
    `Proposed by ${order.proposed_by}`,
    moment(order.changed),
  );
  const decision = el(
    'div',
    'row',
    !has('blocked') && submit('Confirm and send'),
    button('Drop', async () => become(await post(`${path}/cancel`))),
  );
  const shown = card(
    `${words(order.kind)}: ${capitalised(order.what.label)}`,
    badge(TONES[order.state] ?? 'good', words(order.state)),
    form(
      'padded stack tight',
      send,
      aside(about),
      order.outcome && el('p', '', capitalised(order.outcome)),
      isOpen && [
        el('ul', 'checks', checks),
        has('warning') && !has('blocked') && field('Why it should go ahead despite the warning', reason),
        decision,
      ],
    ),
  );
  return shown;
}
