// Taken before any control or test can replace them.
'use strict';
const timers = require('node:timers');

const hrtime = process.hrtime.bigint;
const neverNotified = new Int32Array(new SharedArrayBuffer(4));

module.exports = {
  setTimeout: timers.setTimeout,
  clearTimeout: timers.clearTimeout,
  setImmediate: timers.setImmediate,
  exit: process.exit.bind(process),
  dateNow: Date.now,
  /** Milliseconds on a clock that only moves forward. */
  now: () => Number(hrtime()) / 1e6,
  /** @param {number} ms */
  block: (ms) => void Atomics.wait(neverNotified, 0, 0, ms),
};
