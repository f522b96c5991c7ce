// What a fork would share with its parent, or lack: open files and sockets, threads, and the processes of tools.
'use strict';
const { ChildProcess } = require('node:child_process');
const { readdirSync, readlinkSync } = require('node:fs');
const workerThreads = require('node:worker_threads');
const { Patches } = require('../patches.js');
const { isToolFile, projectCaller } = require('../stack.js');

/** An event loop's own, which a fork makes anew, and those with no state. */
const HARMLESS = /^(pipe:|anon_inode:|\/dev\/(null|u?random|tty|pts\/))/;

/** @type {Set<workerThreads.Worker>} */
const threads = new Set();
/** @type {Set<ChildProcess>} such as esbuild's service */
const tools = new Set();
/** @type {string | undefined} */
let addon;
/** @type {((reason: string) => void) | undefined} set in a fork */
let onRefusal;
/** @type {WeakSet<object>} */
const lost = new WeakSet();

/**
 * The test fails, and so its hooks run. The run does not count.
 * @param {string} reason
 * @returns {never}
 */
function refuse(reason) {
  onRefusal?.(reason);
  throw new Error(reason);
}

function watch() {
  const patches = new Patches();
  patches.wrap(workerThreads.Worker.prototype, 'postMessage', (proceed, _args, thread) => {
    if (lost.has(thread)) refuse("it needs a thread that was started before the fork, such as a loader's");
    threads.add(thread);
    return proceed();
  });
  // As it ends, a thread waits for V8's own, which a fork lacks.
  patches.wrapClass(workerThreads, 'Worker', (construct) =>
    onRefusal && projectCaller(true) ? refuse('it starts a thread') : construct(),
  );
  patches.wrap(ChildProcess.prototype, 'spawn', (proceed, _args, child) => {
    if (!projectCaller(true)) tools.add(child);
    return proceed();
  });
  patches.wrap(process, 'dlopen', (proceed, [, file]) => {
    if (!isToolFile(file)) addon ??= file;
    return proceed();
  });
}

/** @param {ChildProcess} child */
const handlesOf = (child) => (child.stdio ?? []).flatMap((stream) => /** @type {any} */ (stream)?._handle ?? []);

/**
 * Why this process cannot be forked now.
 * @param {string} records the one file that a fork is meant to share
 */
function obstacle(records) {
  if (addon) return `the native addon ${addon} is loaded, and may have threads`;
  const channel = process.channel && 3;
  const known = new Set([0, 1, 2, channel, ...[...tools].flatMap(handlesOf).map((handle) => handle.fd)]);
  for (const fd of readdirSync('/proc/self/fd').filter((name) => !known.has(Number(name)))) {
    try {
      const target = readlinkSync(`/proc/self/fd/${fd}`);
      if (target === records || HARMLESS.test(target)) continue;
      return target.startsWith('socket:') ? 'a socket is open' : `${target} is open`;
    } catch {
      // It was the listing's own.
    }
  }
  return undefined;
}

/**
 * In a fork: using a thread or a tool of the parent's fails at once, where it would hang or garble a channel.
 * @param {(reason: string) => void} listener
 */
function disown(listener) {
  onRefusal = listener;
  for (const thread of threads) {
    lost.add(thread);
    thread.unref();
  }
  for (const child of tools) {
    child.unref();
    for (const handle of handlesOf(child)) handle.readStop();
    if (child.stdin) child.stdin.write = () => refuse("it needs a tool's process that was started before the fork");
  }
  threads.clear();
  tools.clear();
}

module.exports = { disown, obstacle, watch };
