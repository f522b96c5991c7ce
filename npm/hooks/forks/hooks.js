// Tells whether the `beforeAll` hooks of a run are worth a template of their own, and safe to run once for many forks.
'use strict';
const { readFileSync } = require('node:fs');
const natives = require('../natives.js');

/** They must take this long, and this many runs of them as long as loading does. */
const SLOW_MS = 50;
const RUNS_TO_PAY_OFF = 10;
/** What one of Node's threads writes to wake another. */
const WAKE_UP_BYTES = 8;

/** By the kernel's count, which takes in compilers, SQLite and children. It grows with any write but a wake-up. */
function written() {
  try {
    const [, bytes, calls] = /wchar: (\d+).*syscw: (\d+)/s.exec(readFileSync('/proc/self/io', 'latin1')) ?? [];
    return Number(bytes) - WAKE_UP_BYTES * Number(calls);
  } catch {
    return NaN;
  }
}

/**
 * Just before the hooks.
 * @param {number} loadingMs
 * @returns {() => boolean} to ask just after them
 */
function watchHooks(loadingMs) {
  const [began, before] = [natives.now(), written()];
  return () => natives.now() - began >= Math.max(SLOW_MS, loadingMs / RUNS_TO_PAY_OFF) && written() === before;
}

module.exports = { watchHooks };
