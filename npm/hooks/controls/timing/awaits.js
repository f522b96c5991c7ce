// Notes when each of the project's `await`s began and ended. V8 makes a promise for each, with that line on top of the stack.
'use strict';
const { promiseHooks } = require('node:v8');
const natives = require('../../natives.js');
const { directCaller } = require('../../stack.js');

/** @typedef {{ frame: NodeJS.CallSite, file: string, from: number, to: number }} Wait */

const MOST_WAITS = 20_000;

/**
 * @param {Wait[]} waits gets them, in the order begun
 * @returns {Function} stops it
 */
function followAwaits(waits) {
  /** @type {WeakMap<Promise<unknown>, Wait>} */
  const pending = new WeakMap();
  /** @type {(promise: Promise<unknown>, parent: Promise<unknown> | undefined) => void} */
  function init(promise, parent) {
    const caller = parent && waits.length < MOST_WAITS && directCaller(init);
    if (!caller) return;
    waits.push({ ...caller, from: natives.now(), to: Infinity });
    pending.set(promise, waits[waits.length - 1]);
  }
  /** @param {Promise<unknown>} promise */
  function end(promise) {
    const wait = pending.get(promise);
    if (wait && pending.delete(promise)) wait.to = natives.now();
  }
  return promiseHooks.createHook({ init, before: end, settled: end });
}

module.exports = { followAwaits };
