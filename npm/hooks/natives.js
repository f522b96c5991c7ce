// Taken before any control or test can replace them.
'use strict';
const timers = require('node:timers');

const hrtime = process.hrtime.bigint;
const { toString } = Function.prototype;
const tickCallback = /** @type {any} */ (process)._tickCallback;
const neverNotified = new Int32Array(new SharedArrayBuffer(4));
const now = () => Number(hrtime()) / 1e6;
let blockedMs = 0;

module.exports = {
  setTimeout: timers.setTimeout,
  clearTimeout: timers.clearTimeout,
  setInterval: timers.setInterval,
  setImmediate: timers.setImmediate,
  nextTick: process.nextTick,
  /** Runs the ticks and microtasks that wait, as Node does between two timers. False where it cannot. */
  runTicks() {
    tickCallback?.();
    return Boolean(tickCallback);
  },
  /**
   * Without the warning that `--pending-deprecation` would print on the project's stderr.
   * @param {string} name
   */
  binding(name) {
    const isQuiet = process.noDeprecation;
    if (!isQuiet) process.noDeprecation = true;
    const binding = /** @type {any} */ (process).binding(name);
    if (!isQuiet) delete process.noDeprecation;
    return binding;
  },
  exit: process.exit.bind(process),
  activeResources: process.getActiveResourcesInfo,
  dateNow: Date.now,
  random: Math.random,
  /** @param {Function} fn */
  sourceOf: (fn) => toString.call(fn),
  /** Milliseconds on a clock that only moves forward. */
  now,
  /** @param {number} ms */
  block(ms) {
    const began = now();
    Atomics.wait(neverNotified, 0, 0, ms);
    blockedMs += now() - began;
  },
  /** For how long the hooks have stopped the thread, in all. */
  blockedMs: () => blockedMs,
};
