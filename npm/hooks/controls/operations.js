// Puts under the pace the async functions that end in one callback or promise: files, fetch, zlib, crypto and DNS.
'use strict';

/** @import { Call } from '../calls.js' */
/** @import { Tools } from '../trial.js' */
/** @import { Pace } from './pace.js' */

const FILE_HANDLE_METHODS = [
  'appendFile',
  'datasync',
  'read',
  'readFile',
  'stat',
  'sync',
  'truncate',
  'write',
  'writeFile',
];
const ASYNC_CRYPTO = ['randomBytes', 'randomInt', 'sign', 'verify'];
/** The server may be in this process, and waiting for its own turn. */
const NETWORK_PATIENCE_MS = 250;

/**
 * The names of a module's functions that have a `Sync` twin.
 * @param {any} module
 */
function asyncTwins(module) {
  return Object.keys(module).flatMap((key) => (key.endsWith('Sync') ? [key.slice(0, -'Sync'.length)] : []));
}

/**
 * Starts the real call when the pace says so: an unawaited write must land late, not only report late.
 * @param {Pace} pace
 * @param {Call} call
 * @param {(args: any[]) => unknown} proceed
 * @param {any[]} args ending in a callback
 */
function startWithCallback(pace, call, proceed, args) {
  const callback = args.at(-1);
  /** @param {() => void} done */
  const start = (done) =>
    proceed(
      args.with(-1, (/** @type {unknown[]} */ ...results) => {
        done();
        callback(...results);
      }),
    );
  pace.operation(call, start, { onLateError: callback });
}

/**
 * @param {Pace} pace
 * @param {Call} call
 * @param {() => Promise<unknown>} proceed
 * @param {number} [patienceMs]
 */
function startWithPromise(pace, call, proceed, patienceMs) {
  return new Promise((resolve, reject) => {
    /** @param {() => void} done */
    const start = (done) => void Promise.resolve(proceed()).finally(done).then(resolve, reject);
    pace.operation(call, start, { onLateError: reject, patienceMs });
  });
}

/**
 * @param {typeof globalThis} realm
 * @param {Tools} tools
 * @param {Pace} pace
 */
function installOperations(realm, { calls, patches }, pace) {
  const crypto = require('node:crypto');
  const dns = require('node:dns');
  const fs = require('node:fs');
  const zlib = require('node:zlib');

  /**
   * @param {object} owner
   * @param {string} prefix
   * @param {string[]} keys
   * @param {(call: Call, proceed: (args?: any[]) => any, args: any[]) => unknown} run
   * @param {(args: any[]) => boolean} [isAsync]
   */
  function control(owner, prefix, keys, run, isAsync = () => true) {
    for (const key of keys) {
      patches.wrap(owner, key, (proceed, args) => {
        const call = isAsync(args) && calls.observe('operation', prefix + key);
        return call ? run(call, proceed, args) : proceed();
      });
    }
  }

  /** @param {any[]} args */
  const hasCallback = (args) => typeof args.at(-1) === 'function';
  /** @type {Parameters<typeof control>[3]} */
  const startLate = (call, proceed) => startWithPromise(pace, call, proceed);
  /**
   * A computation changes nothing outside, and copies its input at once. So it starts on time and only reports late.
   * @type {Parameters<typeof control>[3]}
   */
  const reportLate = (call, proceed, args) => {
    /** @type {(results: unknown[]) => void} */
    let finish;
    const finished = new Promise((resolve) => (finish = resolve));
    const returned = proceed(args.with(-1, (/** @type {unknown[]} */ ...results) => finish(results)));
    const deliver = (/** @type {any[]} */ [callback]) =>
      finished.then((results) => process.nextTick(callback, ...results));
    startWithCallback(pace, call, deliver, args.slice(-1));
    return returned;
  };
  /** @type {Parameters<typeof control>[3]} */
  const resolveLate = (call, proceed) => {
    const result = proceed();
    result.catch(() => {});
    return startWithPromise(pace, call, () => result);
  };

  control(
    fs,
    'fs.',
    asyncTwins(fs),
    (call, proceed, args) => startWithCallback(pace, call, proceed, args),
    hasCallback,
  );
  control(
    fs.promises,
    'fs.promises.',
    asyncTwins(fs).filter((key) => key !== 'glob'),
    startLate,
  );
  control(zlib, 'zlib.', asyncTwins(zlib), reportLate, hasCallback);
  control(crypto, 'crypto.', [...asyncTwins(crypto), ...ASYNC_CRYPTO], reportLate, hasCallback);
  control(dns, 'dns.', ['lookup'], reportLate, hasCallback);
  control(dns.promises, 'dns.promises.', ['lookup'], resolveLate);
  const subtle = Object.getPrototypeOf(crypto.webcrypto.subtle);
  control(subtle, 'crypto.subtle.', Object.keys(subtle), resolveLate);
  control(realm, '', ['fetch'], (call, proceed) => startWithPromise(pace, call, proceed, NETWORK_PATIENCE_MS));

  // FileHandle's class is not exported.
  let hasSeenHandle = false;
  patches.wrap(fs.promises, 'open', async (proceed) => {
    const handle = await proceed();
    if (!hasSeenHandle && patches.isActive)
      control(Object.getPrototypeOf(handle), 'fileHandle.', FILE_HANDLE_METHODS, startLate);
    hasSeenHandle = true;
    return handle;
  });
}

module.exports = { NETWORK_PATIENCE_MS, installOperations, startWithCallback };
