// Calls to the server. Patient text goes only into a request's body.

import { sentence } from './kit/format.js';

/** A refusal or a fault, as the server words it. */
export class Failure extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error @returns {string} */
export const messageOf = (error) => sentence(error instanceof Error ? error.message : String(error));

/** @type {{token: string, onEnded: () => void} | undefined} */
let credentials;

/** @param {string} token @param {() => void} onEnded Called when the server no longer takes the token. */
export function useToken(token, onEnded) {
  credentials = { token, onEnded };
}

/** @param {string} path @param {RequestInit & {headers?: Record<string, string>}} [init] @returns {Promise<Response>} */
export async function request(path, init = {}) {
  const headers = { ...init.headers, ...(credentials && { Authorization: `Bearer ${credentials.token}` }) };
  const response = await fetch(path, { ...init, headers }).catch(() => {
    throw new Failure('the server cannot be reached', 0);
  });
  if (response.ok) return response;
  if (response.status === 401) credentials?.onEnded();
  const body = await response.json().catch(() => undefined);
  throw new Failure(body?.error?.message ?? `the server answered with status ${response.status}`, response.status);
}

/** @template T @param {string} method @param {string} path @param {unknown} [body] @returns {Promise<T>} */
export async function send(method, path, body) {
  const init = { method, body: JSON.stringify(body), headers: { 'Content-Type': 'application/json' } };
  return JSON.parse((await (await request(path, init)).text()) || 'null');
}

/** @template T @param {string} path @returns {Promise<T>} */
export const get = (path) => send('GET', path);

/** @template T @param {string} path @param {unknown} [body] @returns {Promise<T>} */
export const post = (path, body = {}) => send('POST', path, body);

/** Leaves out what is empty. @param {Record<string, string | number | boolean | undefined>} values @returns {string} */
export function query(values) {
  const given = Object.entries(values).filter(([, value]) => value !== undefined && value !== '' && value !== false);
  return `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/**
 * Posts, and gives each server-sent event's name and data as it arrives.
 * @param {string} path @param {unknown} body @returns {AsyncGenerator<[string, any]>}
 */
export async function* events(path, body) {
  const headers = { 'Content-Type': 'application/json', Accept: 'text/event-stream' };
  const response = await request(path, { method: 'POST', body: JSON.stringify(body), headers });
  for await (const block of pieces(response, '\n\n')) {
    const [, name, data] = /^event: (\w+)\ndata: (.*)$/s.exec(block) ?? [];
    if (name === 'error') throw new Failure(JSON.parse(data).error.message, 500);
    if (name) yield [name, JSON.parse(data)];
  }
}

/**
 * A reply's pieces as they arrive. A reader who stops early spares the rest.
 * @param {Response} response @param {string} ending What each piece ends in. @returns {AsyncGenerator<string>}
 */
export async function* pieces(response, ending) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  try {
    for (let part = await reader?.read(); part?.value !== undefined; part = await reader?.read()) {
      const whole = (rest + part.value).split(ending);
      rest = whole.pop() ?? '';
      yield* whole;
    }
  } finally {
    await reader?.cancel();
  }
}
