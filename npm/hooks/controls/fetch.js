// Puts `fetch` under the pace. A late one sends the request that its arguments made at the call.
'use strict';

/** @typedef {(args?: any[]) => Promise<unknown>} Proceed */

/** Where undici, Node's own copy included, keeps the default dispatcher. */
const DISPATCHERS = [1, 2].map((version) => Symbol.for(`undici.globalDispatcher.${version}`));

/**
 * Does what `fetch` does first.
 * @param {typeof globalThis} realm
 * @param {Proceed} proceed
 * @param {any[]} args
 * @returns {{ signal: AbortSignal, send: () => Promise<unknown> } | undefined} nothing, if `fetch` needs no network
 */
function prepare(realm, proceed, [input, init]) {
  let request;
  try {
    // Making a request uses up the body of the one that it copies, so look first.
    const url = String(input instanceof realm.Request ? input.url : input);
    if (/^\s*(blob|data):/i.test(url) || (init?.signal ?? input.signal)?.aborted) return undefined;
    request = new realm.Request(input, init);
  } catch {
    return undefined;
  }
  // Any option resets the referrer.
  const { referrer, referrerPolicy, signal } = request;
  const args = init?.dispatcher ? [request, { dispatcher: init.dispatcher, referrer, referrerPolicy }] : [request];
  const dispatchers = DISPATCHERS.map((key) => Reflect.get(globalThis, key));
  const send = () => {
    const current = swapDispatchers(dispatchers);
    try {
      return proceed(args);
    } finally {
      swapDispatchers(current);
    }
  };
  return { signal, send };
}

/** @param {unknown[]} dispatchers */
function swapDispatchers(dispatchers) {
  return DISPATCHERS.map((key, index) => {
    const before = Reflect.get(globalThis, key);
    if (before && dispatchers[index]) Reflect.set(globalThis, key, dispatchers[index]);
    return before;
  });
}

/** A signal stops following another once its request is collected, so each lives as long as its response. */
const requestsOf = new WeakMap();

/**
 * @param {typeof globalThis} realm
 * @param {import('../trial.js').Tools} tools
 * @param {import('./pace.js').Pace} pace
 */
function installFetch(realm, { calls, patches }, pace) {
  patches.wrap(realm, 'fetch', (proceed, args) => {
    const call = calls.observe('operation', 'fetch');
    if (!call) return proceed();
    let hasTurn = false;
    /** @type {(() => void) | undefined} */
    let start;
    const takeTurn = () => {
      hasTurn = true;
      start?.();
    };
    const end = pace.request(call, takeTurn);
    const prepared = hasTurn ? undefined : prepare(realm, proceed, args);
    if (!prepared) return Promise.resolve(proceed()).finally(end);
    const sent = new Promise((resolve) => {
      const send = () => {
        start = undefined;
        prepared.signal.removeEventListener('abort', send);
        resolve(prepared.send());
      };
      start = send;
      prepared.signal.addEventListener('abort', send);
    });
    return sent.finally(end).then((response) => {
      requestsOf.set(response, prepared);
      return response;
    });
  });
}

module.exports = { installFetch };
