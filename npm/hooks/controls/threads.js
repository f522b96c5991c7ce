// Puts worker threads under the pace: their start, and each message that they send.
'use strict';
const threads = require('node:worker_threads');
const natives = require('../natives.js');
const { around } = require('../patches.js');
const { Lane } = require('./lane.js');

const LATE_MS = 'FLAKERAD_LATE_MS';

/** @param {number} [ms] */
const setLateness = (ms) => threads.setEnvironmentData(LATE_MS, /** @type {number} */ (ms));

/** In the thread. It must exist at once, so a late one waits here. */
function startThread() {
  const ms = Number(threads.getEnvironmentData(LATE_MS));
  setLateness();
  if (ms > 0) natives.block(ms);
}

/**
 * @param {import('../trial.js').Tools} tools
 * @param {import('./pace.js').Pace} pace
 */
function installThreads({ calls, patches }, pace) {
  patches.wrapClass(threads, 'Worker', (construct) => {
    const call = calls.observe('operation', 'new Worker');
    if (!call) return construct();
    setLateness(pace.delayOf('late', call));
    let worker;
    try {
      worker = construct();
    } finally {
      setLateness();
    }
    // It lasts until the thread is first heard from.
    const end = pace.operation(call, () => {});
    const lane = new Lane();
    around(worker, 'emit', (proceed, [event]) => {
      if (event === 'exit' || event === 'error') {
        end();
        // Node delivers every message first, and then removes the listeners.
        lane.flush();
      }
      if (event !== 'message' || !patches.isActive) return proceed();
      end();
      pace.arrival(calls.at(call.site.caller, 'operation', 'worker.message'), lane, proceed);
      return true;
    });
    return worker;
  });
}

module.exports = { installThreads, startThread };
