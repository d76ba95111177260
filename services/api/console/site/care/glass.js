// Opening a closed or restricted chart in an emergency.

import { post } from '../api.js';
import { button, field } from '../kit/controls.js';
import { confirm } from '../kit/dialog.js';
import { el } from '../kit/dom.js';

/** @param {string} path The patient's. @param {() => void} onOpened @returns {HTMLElement} */
export const glassButton = (path, onOpened) =>
  button(
    'Break the glass',
    () => {
      const reason = el('textarea', { required: true, rows: 3, maxlength: 2000 });
      const work = () => post(`${path}/break-glass`, { reason: reason.value }).then(onOpened);
      confirm(
        { title: 'Break the glass', action: 'Open the whole chart', isDestructive: true, work },
        el('p', '', 'This opens the whole chart to you for a limited time. A privacy officer will review it.'),
        field('Reason', reason),
      );
    },
    'small',
  );
