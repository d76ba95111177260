// A small OpenID Connect provider on loopback. It knows one user, and holds the console to PKCE.

import { createHash, generateKeyPairSync, randomUUID, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

export const [CLIENT, AUDIENCE, USER] = ['console', 'anamnesis-api', 'dr.ferreira'];

/** @param {object} value @returns {string} */
const encoded = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');

/** @returns {Promise<{issuer: string, stop: () => void}>} */
export async function startProvider() {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  /** What each unspent code was asked for with. @type {Map<string, URLSearchParams>} */
  const codes = new Map();

  /** @param {URLSearchParams} form @returns {object | undefined} */
  function tokens(form) {
    const asked = codes.get(form.get('code') ?? '');
    codes.delete(form.get('code') ?? '');
    const challenge = createHash('sha256')
      .update(form.get('code_verifier') ?? '')
      .digest('base64url');
    const isInOrder =
      asked?.get('code_challenge') === challenge &&
      asked.get('code_challenge_method') === 'S256' &&
      asked.get('redirect_uri') === form.get('redirect_uri') &&
      [asked, form].every((one) => one.get('client_id') === CLIENT) &&
      form.get('grant_type') === 'authorization_code';
    if (!isInOrder) return undefined;
    const iat = Math.floor(Date.now() / 1000);
    const claims = { iss: issuer, aud: AUDIENCE, sub: USER, roles: ['clinician'], iat, exp: iat + 60 };
    const signed = `${encoded({ alg: 'ES256', kid: 'only' })}.${encoded(claims)}`;
    const signature = sign('sha256', Buffer.from(signed), { key: privateKey, dsaEncoding: 'ieee-p1363' });
    return { token_type: 'Bearer', access_token: `${signed}.${signature.toString('base64url')}` };
  }

  const server = createServer(async (request, response) => {
    const { pathname, searchParams: asked } = new URL(request.url ?? '', issuer);
    if (pathname === '/authorize') {
      const [code, back] = [randomUUID(), new URL(asked.get('redirect_uri') ?? '')];
      codes.set(code, asked);
      back.search = String(new URLSearchParams({ code, state: asked.get('state') ?? '', iss: issuer }));
      response.setHeader('Content-Type', 'text/html');
      return response.end(`<a href="${back.href.replaceAll('&', '&amp;')}">Continue</a>`);
    }
    const reply = {
      '/.well-known/openid-configuration': {
        issuer,
        jwks_uri: `${issuer}/keys`,
        authorization_endpoint: `${issuer}/authorize`,
        token_endpoint: `${issuer}/token`,
      },
      '/keys': { keys: [{ ...publicKey.export({ format: 'jwk' }), kid: 'only' }] },
      '/token': pathname === '/token' && tokens(new URLSearchParams(await text(request))),
    }[pathname];
    response.writeHead(reply ? 200 : 400).end(JSON.stringify(reply || { error: 'invalid_grant' }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const issuer = `http://127.0.0.1:${server.address().port}`;
  server.unref();
  return { issuer, stop: () => server.close().closeAllConnections() };
}
