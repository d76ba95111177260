// The browser's half of the authorisation code flow with PKCE (RFC 7636).

import { get, query } from '../api.js';

const ATTEMPT = 'sign-in';

/** @param {Uint8Array} bytes @returns {string} */
const base64Url = (bytes) =>
  btoa(String.fromCharCode(...bytes))
    .replaceAll('+', '-')
    .replaceAll('/', '_')
    .replaceAll('=', '');

const secret = () => base64Url(crypto.getRandomValues(new Uint8Array(32)));
const redirectUri = () => `${location.origin}/console/`;

/** Leaves for the tenant's identity provider. @param {string} tenant */
export async function depart(tenant) {
  if (!isSecureContext) throw new Error('signing in needs HTTPS');
  /** @type {{issuer: string, authorization_endpoint: string, client_id: string, scope: string}} */
  const { issuer, authorization_endpoint, client_id, scope } = await get(`/console/provider${query({ tenant })}`);
  const [state, verifier] = [secret(), secret()];
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(verifier));
  sessionStorage.setItem(ATTEMPT, JSON.stringify({ tenant, issuer, state, verifier }));
  const address = new URL(authorization_endpoint);
  Object.entries({
    response_type: 'code',
    client_id,
    scope,
    state,
    redirect_uri: redirectUri(),
    code_challenge: base64Url(new Uint8Array(digest)),
    code_challenge_method: 'S256',
    // Or whoever sits down after a time-out would be let in as the last user.
    prompt: 'login',
  }).forEach(([name, value]) => address.searchParams.set(name, value));
  location.assign(address);
}

/** What the server needs to finish signing in. @param {URLSearchParams} reply @returns {object} */
export function arrival(reply) {
  const { tenant, issuer, state, verifier } = JSON.parse(sessionStorage.getItem(ATTEMPT) ?? '{}');
  sessionStorage.removeItem(ATTEMPT);
  if (reply.get('state') !== state || (reply.get('iss') ?? issuer) !== issuer) {
    throw new Error('this sign-in was not begun here');
  }
  if (!reply.has('code')) throw new Error('the identity provider did not sign you in');
  return { tenant, verifier, code: reply.get('code'), redirect_uri: redirectUri() };
}
