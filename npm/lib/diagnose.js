// The library's `diagnose`: checks its arguments, and relays progress and cancellation.
'use strict';
const fs = require('node:fs');
const { setImmediate } = require('node:timers/promises');
const { call, createJob } = require('./addon.js');

/** @typedef {import('../../index.js').Diagnosis} Diagnosis */

/** @type {typeof import('../../index.js').diagnose} */
async function diagnose(pattern, options = {}) {
  expect(typeof pattern === 'string' && pattern.trim() !== '', "pattern must be a test's name, as a string");
  expect(typeof options === 'object' && options !== null && !Array.isArray(options), 'options must be an object');
  const { cwd = process.cwd(), file, occurrence, failure, signal, onProgress, ...config } = options;
  expect(typeof cwd === 'string', 'options.cwd must be a string');
  expect(
    signal === undefined || typeof signal?.addEventListener === 'function',
    'options.signal must be an AbortSignal',
  );
  expect(onProgress === undefined || typeof onProgress === 'function', 'options.onProgress must be a function');
  if (!fs.statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`options.cwd is not a folder: ${cwd}`);
  if (signal?.aborted) throw abortError(signal);

  const job = createJob();
  const cancel = () => job.cancel();
  /** @type {unknown[]} */
  const thrownByListener = [];
  /** @param {string} json */
  function relay(json) {
    try {
      if (thrownByListener.length === 0) onProgress?.(JSON.parse(json));
    } catch (error) {
      thrownByListener.push(error);
      cancel();
    }
  }

  const subject = { cwd: fs.realpathSync(cwd), file, occurrence, failure };
  const running = call(() => job.diagnose(pattern, toJson(subject), toJson(config), relay), 'options: ');
  signal?.addEventListener('abort', cancel);
  // Node waits for native work before it exits.
  process.on('exit', cancel);
  const [outcome] = await Promise.allSettled([running]);
  process.off('exit', cancel);
  signal?.removeEventListener('abort', cancel);
  // The last steps may still be queued behind the result.
  await setImmediate();

  const diagnosis = outcome.status === 'fulfilled' ? JSON.parse(outcome.value) : undefined;
  if (thrownByListener.length > 0) throw thrownByListener[0];
  if (signal?.aborted) throw abortError(signal, diagnosis);
  if (outcome.status === 'rejected') throw outcome.reason;
  return diagnosis;
}

/**
 * @param {boolean} condition
 * @param {string} message
 */
function expect(condition, message) {
  if (!condition) throw new TypeError(message);
}

/**
 * Refuses what JSON would silently drop or turn into null.
 * @param {object} options
 */
function toJson(options) {
  return JSON.stringify(options, (key, value) => {
    const isLost = typeof value === 'number' ? !Number.isFinite(value) : ['function', 'symbol'].includes(typeof value);
    expect(!isLost, `options: "${key}" cannot be ${typeof value === 'number' ? value : `a ${typeof value}`}`);
    return value;
  });
}

/**
 * @param {{ reason?: unknown }} signal
 * @param {Diagnosis} [diagnosis]
 */
function abortError(signal, diagnosis) {
  const error = new Error('The diagnosis was aborted', { cause: signal.reason });
  return Object.assign(error, { name: 'AbortError', code: 'ABORT_ERR', diagnosis });
}

module.exports = { diagnose };
