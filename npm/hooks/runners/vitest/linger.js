// Vitest ends a worker as soon as it says that it has torn down. So that word waits for the work that the target left.
'use strict';
const { existsSync, rmSync, writeFileSync } = require('node:fs');
const { MessagePort } = require('node:worker_threads');
const natives = require('../../natives.js');
const { Patches } = require('../../patches.js');

/** @import { Brief } from '../../protocol.js' */

const TEARDOWN_MS = 2000;

/** @param {Brief} brief */
const signalOf = (brief) => `${brief.signal}lingered`;

/**
 * In the worker, once its file has finished.
 * @param {Brief} brief
 * @param {() => Promise<void>} linger
 */
function delayLastWord(brief, linger) {
  const patches = new Patches();
  /** @type {import('../../patches.js').Interceptor} */
  const sender = (proceed, [message]) => {
    // Tinypool's answer or, from Vitest 4, the worker's own.
    if (message?.taskId === undefined && message?.type !== 'stopped') return proceed();
    patches.undo();
    void linger().then(() => {
      writeFileSync(signalOf(brief), '');
      proceed();
    });
    return true;
  };
  patches.wrap(process, '_send', sender);
  patches.wrap(MessagePort.prototype, 'postMessage', sender);
}

/**
 * In the main process, whose run may be over before its worker has torn down.
 * @param {Brief} brief
 * @param {number} lingerMs
 */
async function awaitLastWord(brief, lingerMs) {
  const deadline = natives.now() + lingerMs + TEARDOWN_MS;
  while (!existsSync(signalOf(brief)) && natives.now() < deadline)
    await new Promise((resolve) => natives.setTimeout(resolve, 1));
  rmSync(signalOf(brief), { force: true });
}

module.exports = { awaitLastWord, delayLastWord };
