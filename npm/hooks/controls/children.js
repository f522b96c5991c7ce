// Puts child processes under the pace. A child must exist at once, so a late one is paused and its events kept back.
'use strict';
const natives = require('../natives.js');
const { around } = require('../patches.js');
const { carryChunks } = require('./chunks.js');
const { Lane } = require('./lane.js');

/** @import { ChildProcess } from 'node:child_process' */
/** @import { Call } from '../calls.js' */

/**
 * @param {number} pid
 * @param {NodeJS.Signals} name
 */
function signal(pid, name) {
  try {
    return process.kill(pid, name);
  } catch {
    // The child has already gone.
    return false;
  }
}

/**
 * @param {import('../trial.js').Tools} tools
 * @param {import('./pace.js').Pace} pace
 */
function installChildren({ calls, patches, realmName }, pace) {
  const childProcess = require('node:child_process');
  /** @type {Set<number>} */
  const paused = new Set();
  /** @param {number} pid */
  const resume = (pid) => paused.delete(pid) && signal(pid, 'SIGCONT');

  /**
   * Node may report a child's exit before its output.
   * @param {import('node:stream').Readable} output
   * @param {Call} spawner
   */
  function followOutput(output, spawner) {
    const lane = new Lane();
    const nextChunk = () =>
      patches.isActive ? calls.at(spawner.site.caller, 'operation', 'child.stdout.chunk') : undefined;
    carryChunks(output, lane, nextChunk, pace);
    // A prompt machine waits for the child as a whole.
    if (pace.prompt) return;
    const letGo = lane.hold();
    pace.operation(calls.at(spawner.site.caller, 'operation', 'child.stdout.read'), (end) => {
      end();
      letGo();
    });
  }

  /**
   * @param {ChildProcess & { _handle?: object }} child
   * @param {Call} call
   * @param {boolean} canPause
   */
  function follow(child, call, canPause) {
    const { pid } = child;
    if (pid === undefined) return;
    if (child.stdout) followOutput(child.stdout, call);
    // What the child did before it could be paused is kept back.
    const lane = new Lane();
    lane.carry(child.stdout);
    lane.carry(child.stderr);
    let hasExited = false;
    around(child._handle, 'onexit', (proceed) => {
      hasExited = true;
      paused.delete(pid);
      lane.pass(proceed);
    });
    around(child._handle, 'kill', (proceed) => {
      // Until its exit is reported a child takes signals, and its number is nobody else's.
      if (hasExited) return 0;
      resume(pid);
      return proceed();
    });
    const letGo = lane.hold();
    pace.operation(call, (end) => {
      child.once('close', end);
      resume(pid);
      letGo();
    });
    if (!lane.isClear && canPause && signal(pid, 'SIGSTOP')) paused.add(pid);
  }

  patches.wrap(childProcess.ChildProcess.prototype, 'spawn', (proceed, [options], child) => {
    const call = calls.observe('operation', 'child_process.spawn', { viaNode: true });
    const result = proceed();
    // A child that may outlive this realm would stay paused for ever.
    if (call) follow(child, call, process.platform !== 'win32' && !realmName && !options.detached);
    return result;
  });
  // No delay can end while this blocks the loop, and it may be waiting for a paused child.
  patches.wrap(natives.binding('spawn_sync'), 'spawn', (proceed) => {
    for (const pid of paused) resume(pid);
    const call = calls.observe('operation', 'child_process.spawnSync', { viaNode: true });
    return call ? pace.blocking(call, proceed) : proceed();
  });
}

module.exports = { installChildren };
