// Makes a fork a process of its own: it has its id, and a way out that needs none of its parent's threads.
'use strict';
const { syncBuiltinESMExports } = require('node:module');
const { inspect } = require('node:util');
const { realm } = require('../channel.js');
const natives = require('../natives.js');
const { Patches } = require('../patches.js');

/**
 * @typedef {object} Native see `src/bindings/fork.rs`
 * @property {() => boolean} hasHandles
 * @property {() => boolean} hasRequests
 * @property {() => number} fork
 * @property {(id: number, shouldBlock: boolean) => number | null} wait
 * @property {(code: number) => never} exit
 */

/** No round number, since Node keeps timers of one length in one list. */
const IDLE_POLL_MS = 13;
/** Node's exit code when a listener for uncaught errors throws, as a runner's does outside a test. */
const LISTENER_THREW = 7;

/** @type {((code: number) => void) | undefined} set in a fork */
let exit;
/** @type {Set<NodeJS.Process>} Jest gives each sandbox a copy */
const processes = new Set([process]);
const patches = new Patches();
const leave = (/** @type {unknown} */ code) => exit?.(Number(code ?? 0));

// Now, since libraries keep the one that they find.
patches.wrap(process, 'reallyExit', (proceed, [code]) => leave(code) ?? proceed());

/** But for the timer that keeps a fork alive. */
const hasNothingPending = () => process.getActiveResourcesInfo().length <= 1;

/**
 * Does what Node does when its loop is empty.
 * @param {() => boolean} isIdle
 */
function endIfIdle(isIdle) {
  if (!isIdle()) return;
  process.emit('beforeExit', Number(process.exitCode ?? 0));
  natives.runTicks();
  if (isIdle()) natives.exit();
}

/** Looks on each turn of the loop, for as long as it has work to go on with. */
function endSoon() {
  natives.setImmediate(() => {
    endIfIdle(hasNothingPending);
    if (process.getActiveResourcesInfo().includes('Immediate')) endSoon();
  });
}

/**
 * @param {number} pid
 * @param {Native} native
 */
function becomeChild(pid, native) {
  for (const copy of processes) Object.defineProperty(copy, 'pid', { value: pid, writable: true, configurable: true });
  realm.process = pid;
  syncBuiltinESMExports();
  if (exit) return;
  exit = native.exit;
  patches.wrap(process, '_fatalException', (proceed, [error]) => {
    /** @type {(thrown: unknown, code: unknown) => void} */
    const die = (thrown, code) => {
      /** @type {any} */ (process)._rawDebug(inspect(thrown));
      leave(code);
    };
    try {
      return proceed() || die(error, process.exitCode ?? 1);
    } catch (thrown) {
      return die(thrown, LISTENER_THREW);
    }
  });
  // Node waits for V8's threads once its loop is empty, so the loop is kept alive.
  const isIdle = () => !native.hasHandles() && !native.hasRequests() && hasNothingPending();
  natives.setInterval(() => endIfIdle(isIdle), IDLE_POLL_MS);
}

module.exports = { becomeChild, endSoon, isFork: () => Boolean(exit), processes };
