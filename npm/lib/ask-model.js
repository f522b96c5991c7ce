// Posts the chat completion request in a file, and prints `{ body }` or `{ failure }` on one line.
// A failure never quotes an error's message or the server's: either may hold the key.
'use strict';
const fs = require('node:fs');

const MAX_BYTES = 1 << 20;
const KEY_VARIABLE = 'FLAKERAD_API_KEY';

/**
 * @param {{ url: string, body: { model: string, messages: unknown, temperature?: number } }} request
 * @returns {Promise<{ body: string } | { failure: string }>}
 */
async function ask({ url, body }) {
  const address = new URL(url);
  address.pathname = address.pathname.replace(/(\/chat\/completions)?\/*$/, '/chat/completions');
  const key = process.env[KEY_VARIABLE]?.trim();
  const response = await fetch(address, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) },
    body: JSON.stringify(body),
    // The facts go only where the user said.
    redirect: 'manual',
  });
  if (!response.ok) {
    await response.body?.cancel();
    // Some models take no temperature, and some servers no schema. The instructions ask for JSON anyway.
    if ([400, 422].includes(response.status) && 'temperature' in body) {
      return ask({ url, body: { model: body.model, messages: body.messages } });
    }
    const advice = [401, 403].includes(response.status) ? `: check ${KEY_VARIABLE}` : '';
    return { failure: `the server answered HTTP ${response.status}${advice}` };
  }
  let bytes = Buffer.alloc(0);
  for await (const chunk of response.body ?? []) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > MAX_BYTES) return { failure: 'the reply was over the limit of 1 MiB' };
  }
  return { body: bytes.toString() };
}

ask(JSON.parse(fs.readFileSync(process.argv[2], 'utf8')))
  .catch((error) => ({ failure: `the request failed (${error.cause?.code ?? error.code ?? error.name})` }))
  .then((reply) => console.log(`\n${JSON.stringify(reply)}`));
