// The flags that make a Node process fit to be forked, and how they reach the one that runs the tests.
'use strict';
const { isMainThread } = require('node:worker_threads');
const { Patches } = require('../patches.js');

/** As `src/trial/worker.rs` gives them. */
const FLAGS = ['--single-threaded', '--v8-pool-size=1', '--no-flush-bytecode', '--require'];
const state = { isStarted: false, relay: new Patches() };

/**
 * Gives the same flags and preload to the Node processes that this one starts.
 * @param {import('../protocol.js').Brief} brief
 * @param {Patches} patches
 * @param {(args: string[]) => boolean} isWanted
 */
function passOn({ forkPreload }, patches, isWanted) {
  /** @type {import('../patches.js').Interceptor} */
  const spawner = (proceed, [options]) => {
    const { file, args } = options ?? {};
    if (![process.execPath, 'node'].includes(file) || !isWanted(args)) return proceed();
    return proceed([{ ...options, args: args.toSpliced(1, 0, ...FLAGS, forkPreload) }]);
  };
  patches.wrapSpawns(spawner);
}

/** Whether this process has them. They are taken out, since a child that the test forks would inherit them. */
function takeFlags() {
  const at = process.execArgv.indexOf(FLAGS[0]);
  if (!isMainThread || at < 0) return false;
  process.execArgv.splice(at, FLAGS.length + 1);
  state.isStarted = true;
  return true;
}

module.exports = { passOn, state, takeFlags };
