// Fills libuv's thread pool as the target begins. That makes all of its work late, also what no other control sees:
// native addons, and the reads of Node's own `import()`.
'use strict';

const SITE = 'thread-pool#1';
const USUAL_SIZE = 4;

/**
 * @param {import('../trial.js').Tools} tools
 * @param {number} ms
 * @returns {() => void} lets it go
 */
function fillThreadPool({ calls }, ms) {
  const { addon } = require('../../lib/addon.js');
  const call = calls.at(/** @type {import('../stack.js').Caller} */ ({}), 'operation', 'the thread pool', { id: SITE });
  calls.moments.begin(call);
  const threads = Array.from({ length: Number(process.env.UV_THREADPOOL_SIZE) || USUAL_SIZE });
  void Promise.race(threads.map(() => addon.holdPoolThread(ms))).then(() => calls.moments.end(call));
  return () => addon.releasePoolThreads();
}

module.exports = { THREAD_POOL: `${SITE}.1`, fillThreadPool };
