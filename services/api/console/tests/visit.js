// One user's visit to the console, and what must hold on every page of it.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';

import axe from 'axe-core';

export const LAPTOP = { width: 1366, height: 768 };
export const TABLET = { width: 820, height: 1100 };

/** Of the demo's patients, and of what the tests type about them. None may reach an address or the browser's storage. */
const PATIENT_TEXT = /odile|marchetti|kwame|lindqvist|noor|castellanos|100241|100377|creatinine|warfarin|diabet|sulfa/i;

export class Visit {
  /** Errors in the page, breaches of its policy, and requests that it should not have made. @type {string[]} */
  faults = [];

  /** @param {import('playwright-core').Page} page */
  constructor(page) {
    this.page = page;
  }

  /**
   * @param {import('./demo.js').Demo} demo @param {string} address @param {string} [provider] Another origin that it may visit.
   * @returns {Promise<Visit>}
   */
  static async begin({ browser, origin }, address, provider) {
    const page = await browser.newPage({ viewport: LAPTOP, timezoneId: 'UTC' });
    const visit = new Visit(page);
    page.setDefaultTimeout(Number(process.env.CONSOLE_PATIENCE_MS ?? 60_000));
    page.on('pageerror', (error) => visit.faults.push(error.stack ?? error.message));
    page.on('console', (message) => {
      const isRefusal = /status of 4\d\d/.test(message.text());
      if (message.type() === 'error' && !isRefusal) visit.faults.push(message.text());
    });
    page.on('request', (request) => {
      const url = new URL(request.url());
      if (![origin, provider].includes(url.origin) || PATIENT_TEXT.test(url.href))
        visit.faults.push(`it fetched ${url}`);
    });
    if (process.env.CONSOLE_FROM_DISK) {
      await page.route(/\/console\/.*\.(js|css)$/, (route) => {
        const file = new URL(route.request().url()).pathname.replace(/^\/console(\/\w{32})?/, '../site');
        return route.fulfill({ path: fileURLToPath(new URL(file, import.meta.url)) });
      });
    }
    await page.goto(address);
    return visit;
  }

  /** A button, link or tab, by its whole name. @param {string | RegExp} name */
  control(name) {
    const named = (/** @type {'button' | 'link' | 'tab'} */ role) =>
      this.scope().getByRole(role, { name, exact: true });
    return named('button').or(named('link')).or(named('tab')).first();
  }

  /** The dialog on top, or else the page. */
  scope() {
    return this.page.locator('body, dialog[open]').last();
  }

  /** @param {...(string | RegExp)} names Each in turn. */
  async click(...names) {
    for (const name of names) await this.control(name).click();
  }

  /** @param {string} label @param {string} text */
  type(label, text) {
    return this.scope().getByLabel(label).last().fill(text);
  }

  /** Waits until it is shown. @param {string | RegExp} text @param {string} [within] A CSS selector. */
  sees(text, within = 'body') {
    return this.page.locator(within).getByText(text).filter({ visible: true }).first().waitFor();
  }

  /** @param {string} text A name or a record number. @param {string} name */
  async choosePatient(text, name) {
    await this.type('Name or record number', text);
    await this.page.keyboard.press('Enter');
    await this.scope().locator('.found').getByRole('button', { name }).click();
  }

  /** Sends a chat message, and waits for the whole answer. @param {string} message */
  async say(message) {
    await this.type('Message', message);
    await this.page.keyboard.press('Enter');
    await this.page.locator('.turn.current').filter({ hasText: message }).waitFor();
  }

  /** The content of the file that a control saves. @param {string} name @returns {Promise<string>} */
  async download(name) {
    const [download] = await Promise.all([this.page.waitForEvent('download'), this.click(name)]);
    return readFile(await download.path(), 'utf8');
  }

  async settle() {
    await this.page.locator('main').waitFor();
    await this.page.locator('.loading, [aria-busy]').first().waitFor({ state: 'detached' });
    await this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  }

  /** Holds the page to what every page must meet. CONSOLE_SHOTS names a folder for its pictures. @param {string} name */
  async inspect(name) {
    const { page } = this;
    for (const [size, viewport] of Object.entries({ tablet: TABLET, laptop: LAPTOP })) {
      await page.setViewportSize(viewport);
      await this.settle();
      if (process.env.CONSOLE_SHOTS)
        await page.screenshot({ path: `${process.env.CONSOLE_SHOTS}/${name}-${size}.png` });
      const excess = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
      if (excess > 0) this.faults.push(`${name} is ${excess} pixels too wide for a ${size}`);
    }
    if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ['violations'] }));
    this.faults.push(...violations.map(({ id, nodes }) => `${name}: ${id} at ${nodes[0].html.slice(0, 200)}`));

    const kept = await page.evaluate(async () => ({
      lasting: localStorage.length + document.cookie.length + (await indexedDB.databases()).length,
      ofTab: Object.keys(sessionStorage).filter((key) => key !== 'token'),
    }));
    assert.deepEqual(kept, { lasting: 0, ofTab: [] });
    assert.doesNotMatch(page.url() + (await page.title()), PATIENT_TEXT);
  }

  async end() {
    await this.page.close();
    assert.deepEqual(this.faults, []);
  }
}
