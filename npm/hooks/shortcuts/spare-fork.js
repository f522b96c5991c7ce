// Starts Vitest's next worker while this one runs. It loads Vitest, then waits to be given a file.
'use strict';
const childProcess = require('node:child_process');
const { syncBuiltinESMExports } = require('node:module');
const { Patches } = require('../patches.js');

const WORKER_SCRIPT = /[\\/]node_modules[\\/](vitest|tinypool)[\\/]/;
/** A pool that gives each worker its own variables never uses a spare, so wasted ones are counted. */
const FIRST_CREDIT = 3;

/** @param {() => boolean} isWanted whether to start one now */
function keepSpareFork(isWanted) {
  /** @type {{ key: string, child: import('node:child_process').ChildProcess } | undefined} */
  let spare;
  let credit = FIRST_CREDIT;
  new Patches().wrap(childProcess, 'fork', (proceed, args) => {
    if (!WORKER_SCRIPT.test(String(args[0]))) return proceed();
    const key = JSON.stringify(args);
    const ready = spare?.key === key && spare.child.connected ? spare.child : undefined;
    if (!ready) spare?.child.kill('SIGKILL');
    if (spare) credit += ready ? 1 : -1;
    const child = ready ?? proceed();
    spare = credit > 0 && isWanted() ? { key, child: proceed() } : undefined;
    return child;
  });
  syncBuiltinESMExports();
}

module.exports = { keepSpareFork };
