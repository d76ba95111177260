// `anamnesis demo --serve`, and a headless browser to visit it with.

import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';

import { chromium } from 'playwright-core';

const BINARY = process.env.ANAMNESIS_BINARY ?? 'anamnesis';

/**
 * @typedef {object} Demo
 * @property {string} origin
 * @property {string} link The one that it printed, for a user with every role.
 * @property {import('playwright-core').Browser} browser
 * @property {Promise<void>} evaluated Settles once its evaluation runs are kept.
 * @property {(...words: string[]) => Promise<string>} command Runs another command on its store.
 * @property {(subject: string, roles: string) => Promise<string>} linkFor
 * @property {() => Promise<void>} stop
 */

/** @returns {Promise<Demo>} */
export async function startDemo() {
  const server = spawn(BINARY, ['demo', '--serve', '--no-open'], { stdio: ['ignore', 'pipe', 'inherit'] });
  process.on('exit', () => server.kill());
  let printed = '';
  const lines = createInterface({ input: server.stdout }).on('line', (line) => (printed += `${line}\n`));
  /** @param {string} text @returns {Promise<void>} */
  const untilPrinted = (text) =>
    new Promise((resolve) => lines.on('line', (line) => line.includes(text) && resolve()).on('close', resolve));
  const evaluated = untilPrinted('The evaluation');
  await untilPrinted('#link=');
  const [, data, key, link] = /--data (.+) --key-file (.+)$[^]*(http:\S+)/m.exec(printed) ?? [];
  if (!link) throw new Error(`the demo did not start:\n${printed}`);
  const { origin } = new URL(link);
  const env = { ...process.env, ANAMNESIS_DATA: data, ANAMNESIS_KEY_FILE: key, ANAMNESIS_DATABASE_URL: '' };
  /** @type {Demo['command']} */
  const command = async (...words) => (await promisify(execFile)(BINARY, words, { env })).stdout.trim();
  const browser = await chromium.launch({
    executablePath: execFileSync('which', [process.env.CHROMIUM ?? 'chromium'], { encoding: 'utf8' }).trim(),
    args: ['--disable-gpu', '--disable-quic'],
  });
  return {
    origin,
    link,
    browser,
    evaluated,
    command,
    linkFor: (subject, roles) => command('link', '--subject', subject, '--role', roles, '--server', origin),
    async stop() {
      await browser.close();
      if (server.kill('SIGINT')) await once(server, 'exit');
    },
  };
}
