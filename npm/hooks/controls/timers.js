// Puts the project's timers under the pace. They stay real timers, so `unref`, `refresh` and fake timers still work.
'use strict';
const timers = require('node:timers');
const promises = require('node:timers/promises');
const { projectCaller } = require('../stack.js');

/** @import { Tools } from '../trial.js' */
/** @import { Pace } from './pace.js' */

const LONGEST_DELAY = 2 ** 31 - 1;

/**
 * The delay that Node would use.
 * @param {unknown} delay
 */
function effective(delay) {
  const ms = Math.trunc(Number(delay));
  return ms >= 1 && ms <= LONGEST_DELAY ? ms : 1;
}

/**
 * @param {typeof globalThis} realm
 * @param {Tools} tools
 * @param {Pace} pace
 */
function installTimers(realm, { calls, patches }, pace) {
  /** @type {Map<number, ReturnType<Pace['timer']>>} by the handle's number, which may stand for it */
  const followed = new Map();

  /** @type {(what: string) => import('../patches.js').Interceptor} */
  const setter = (what) => (proceed, args) => {
    const [callback, delay] = args;
    const call = typeof callback === 'function' && calls.observe('timer', what);
    if (!call) return proceed();
    const timer = pace.timer(call, effective(delay), what === 'setInterval');
    /** @type {(this: unknown, ...rest: unknown[]) => void} */
    function onDue(...rest) {
      timer.due(() => Reflect.apply(callback, this, rest));
    }
    const handle = proceed(args.with(0, onDue));
    followed.set(Number(handle), timer);
    if (pace.prompt && typeof handle === 'object') followMethods(handle, timer);
    return handle;
  };

  for (const owner of [realm, timers]) {
    for (const what of ['setTimeout', 'setInterval']) patches.wrap(owner, what, setter(what));
    for (const what of ['clearTimeout', 'clearInterval']) {
      patches.wrap(owner, what, (proceed, [handle]) => {
        if (typeof handle !== 'symbol') followed.get(Number(handle))?.clear();
        return proceed();
      });
    }
  }

  /** @type {import('../patches.js').Interceptor} */
  const sleeper = (proceed, [delay]) => {
    const call = calls.observe('timer', 'timers.setTimeout');
    if (!call) return proceed();
    const timer = pace.timer(call, effective(delay), false);
    return proceed().then(
      (/** @type {unknown} */ value) => new Promise((resolve) => timer.due(() => resolve(value))),
      (/** @type {unknown} */ error) => {
        timer.clear();
        throw error;
      },
    );
  };
  // Node's own timer for this is out of reach, and it is how many tests guard their I/O.
  patches.wrap(realm.AbortSignal, 'timeout', (proceed, [ms]) => {
    const signal = proceed();
    if (!projectCaller(false)) return signal;
    const controller = new realm.AbortController();
    const reason = () => new realm.DOMException('The operation was aborted due to timeout', 'TimeoutError');
    timers.setTimeout(() => controller.abort(reason()), ms).unref();
    return controller.signal;
  });
  patches.wrap(promises, 'setTimeout', sleeper);
  patches.wrap(promises.scheduler, 'wait', sleeper);
}

/**
 * @param {any} handle
 * @param {ReturnType<Pace['timer']>} timer
 */
function followMethods(handle, timer) {
  /** @type {[string | symbol, () => void][]} */
  const methods = [
    ['refresh', timer.restart],
    ['close', timer.clear],
    [Symbol.dispose, timer.clear],
  ];
  for (const [key, follow] of methods) {
    const real = handle[key];
    const value = () => {
      follow();
      return real.call(handle);
    };
    Object.defineProperty(handle, key, { value, writable: true, configurable: true });
  }
}

module.exports = { installTimers };
