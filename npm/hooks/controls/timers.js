// Puts the project's timers under the pace. They stay real timers, so `unref`, `refresh` and fake timers still work.
'use strict';
const { createHook } = require('node:async_hooks');
const timers = require('node:timers');
const promises = require('node:timers/promises');
const natives = require('../natives.js');
const { around } = require('../patches.js');
const { FollowedTimer } = require('./followed-timer.js');

/** @import { Call } from '../calls.js' */
/** @import { Interceptor } from '../patches.js' */
/** @import { Tools } from '../trial.js' */
/** @import { Pace } from './pace.js' */

/** @typedef {any} Timeout Node's, whose callback is its `_onTimeout`, which it loses once it is cleared */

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
 * A followed timer is given to its real one as the first argument.
 * @param {Timeout} handle
 */
function followedOf(handle) {
  const timer = handle?._onTimeout && handle._timerArgs?.[0];
  return timer instanceof FollowedTimer ? timer : undefined;
}

/**
 * Follows a timer that Node has set for itself.
 * @param {Pace} pace
 * @param {Call} call
 * @param {Timeout} handle
 * @param {FollowedTimer['kind']} kind
 */
function adopt(pace, call, handle, kind) {
  const timer = new FollowedTimer(call, kind, handle._onTimeout, handle._timerArgs);
  timer.handle = timer.receiver = handle;
  handle._onTimeout = () => pace.due(timer);
  handle._timerArgs = [timer];
  pace.timer(timer, effective(handle._idleTimeout));
}

/**
 * Node keeps some of its timers to itself, but shows them to an async hook.
 * @template T
 * @param {() => T} work
 * @returns {[T, Timeout | undefined]}
 */
function withTimeoutOf(work) {
  let handle;
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type === 'Timeout') handle ??= resource;
    },
  }).enable();
  try {
    return [work(), handle];
  } finally {
    hook.disable();
  }
}

/**
 * @param {typeof globalThis} realm
 * @param {Tools} tools
 * @param {Pace} pace
 */
function installCallbackTimers(realm, { calls, patches }, pace) {
  /** @type {Map<unknown, FollowedTimer>} by a DOM library's handle, or by the number that was taken of Node's */
  const others = new Map();
  /** @param {unknown} handle */
  const find = (handle) => followedOf(handle) ?? others.get(typeof handle === 'string' ? Number(handle) : handle);

  /** @type {(this: unknown, timer: FollowedTimer) => void} */
  function onDue(timer) {
    timer.receiver = this;
    pace.due(timer);
  }

  /** @type {(what: string, kind: FollowedTimer['kind']) => Interceptor} */
  const setter = (what, kind) => (proceed, args) => {
    const callback = args[0];
    const call = typeof callback === 'function' && calls.observeTimer(what, callback, pace.awaitsTimer);
    if (!call || !pace.wantsTimer(call)) return proceed();
    const timer = new FollowedTimer(call, kind, callback, args.length > 2 ? args.slice(2) : undefined);
    const handle = (timer.handle = proceed([onDue, args[1], timer]));
    pace.timer(timer, effective(handle?._idleTimeout ?? args[1]));
    if (!followedOf(handle)) others.set(handle, timer);
    return handle;
  };

  /** @type {Interceptor} */
  const clearer = (proceed, args) => {
    const timer = find(args[0]);
    if (timer) pace.clear(timer);
    return proceed();
  };

  for (const owner of [realm, timers]) {
    patches.wrap(owner, 'setTimeout', setter('setTimeout', 'once'));
    patches.wrap(owner, 'setInterval', setter('setInterval', 'repeating'));
    for (const what of ['clearTimeout', 'clearInterval']) patches.wrap(owner, what, clearer);
  }

  if (!pace.prompt) return;
  const sample = natives.setTimeout(() => {});
  natives.clearTimeout(sample);
  const prototype = Object.getPrototypeOf(sample);
  patches.wrap(prototype, 'refresh', (proceed, _args, handle) => {
    const timer = find(handle);
    if (timer) pace.restart(timer);
    return proceed();
  });
  // Node forgets the number once the real time has come, which may be long before the timer's turn.
  patches.wrap(prototype, Symbol.toPrimitive, (proceed, _args, handle) => {
    const [number, timer] = [proceed(), find(handle)];
    if (timer) others.set(number, timer);
    return number;
  });
}

/**
 * @param {Tools} tools
 * @param {Pace} pace
 */
function installPromiseTimers({ calls, patches }, pace) {
  const sleep = promises.setTimeout;

  /** @type {(optionsIndex: number) => Interceptor} */
  const sleeper = (optionsIndex) => (proceed, args) => {
    const call = calls.observeTimer('timers.setTimeout', undefined, pace.awaitsTimer);
    if (!call || !pace.wantsTimer(call)) return proceed();
    const sleeping = proceed();
    const signal = args[optionsIndex]?.signal;
    return new Promise((resolve, reject) => {
      // Node stops listening when the real time has come. A sleep that is aborted already gives its error.
      const abort = () => sleep(1, undefined, { signal }).catch(fail);
      const timer = new FollowedTimer(call, 'once', (/** @type {unknown} */ value) => {
        signal?.removeEventListener('abort', abort);
        resolve(value);
      });
      /** @param {unknown} error */
      const fail = (error) => {
        pace.clear(timer);
        reject(error);
      };
      pace.timer(timer, typeof args[0] === 'number' ? effective(args[0]) : 1);
      sleeping.then((/** @type {unknown} */ value) => {
        signal?.addEventListener('abort', abort, { once: true });
        timer.args = [value];
        pace.due(timer);
      }, fail);
    });
  };
  patches.wrap(promises, 'setTimeout', sleeper(2));
  patches.wrap(promises.scheduler, 'wait', sleeper(1));

  patches.wrap(promises, 'setInterval', (proceed) => {
    const call = calls.observe('timer', 'timers.setInterval');
    const ticks = proceed();
    if (!call) return ticks;
    // A generator does nothing until it is first asked.
    around(ticks, 'next', (next) => {
      delete ticks.next;
      const [result, handle] = withTimeoutOf(next);
      if (handle) adopt(pace, call, handle, 'repeating');
      return result;
    });
    return ticks;
  });
}

/**
 * @param {typeof globalThis} realm
 * @param {Tools} tools
 * @param {Pace} pace
 */
function installTimers(realm, tools, pace) {
  installCallbackTimers(realm, tools, pace);
  installPromiseTimers(tools, pace);
  tools.patches.wrap(realm.AbortSignal, 'timeout', (proceed) => {
    const before = pace.timerCount;
    const [signal, handle] = withTimeoutOf(proceed);
    const call = tools.calls.observe('timer', 'setTimeout');
    // jsdom's is one of its window's timers, and so followed already.
    if (call && handle && pace.timerCount === before) adopt(pace, call, handle, 'once');
    return signal;
  });
}

module.exports = { adopt, followedOf, installTimers, withTimeoutOf };
