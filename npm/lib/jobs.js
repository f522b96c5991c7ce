// The library's `diagnose` and `scan`: checks their arguments, and relays progress and cancellation.
'use strict';
const fs = require('node:fs');
const { setImmediate } = require('node:timers/promises');
const { call, createJob } = require('./addon.js');

/** @type {typeof import('../../index.js').diagnose} */
async function diagnose(pattern, options = {}) {
  expect(typeof pattern === 'string' && pattern.trim() !== '', "pattern must be a test's name, as a string");
  const { file, occurrence, failure, ...rest } = checked(options);
  return run('diagnosis', rest, (job, cwd, config, relay) =>
    job.diagnose(pattern, toJson({ cwd, file, occurrence, failure }), config, relay),
  );
}

/** @type {typeof import('../../index.js').scan} */
async function scan(options = {}) {
  const { paths, changed = false, shard, budgetMs, ...rest } = checked(options);
  expect(['boolean', 'string'].includes(typeof changed), 'options.changed must be true, or the base as a string');
  const particulars = {
    paths,
    shard,
    budgetMs,
    changed: changed !== false,
    base: typeof changed === 'string' ? changed : null,
  };
  return run('account', rest, (job, cwd, config, relay) => job.scan(toJson({ cwd, ...particulars }), config, relay));
}

/**
 * @template T
 * @param {T} options
 */
function checked(options) {
  expect(typeof options === 'object' && options !== null && !Array.isArray(options), 'options must be an object');
  return options;
}

/**
 * @param {'diagnosis' | 'account'} resultName the key under which an `AbortError` has the result so far
 * @param {import('../../index.js').JobOptions} options
 * @param {(job: ReturnType<typeof createJob>, cwd: string, config: string, relay: (json: string) => void) => Promise<string>} start
 */
async function run(resultName, { cwd = process.cwd(), signal, onProgress, ...config }, start) {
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

  const running = call(() => start(job, fs.realpathSync(cwd), toJson(config), relay), 'options: ');
  signal?.addEventListener('abort', cancel);
  // Node waits for native work before it exits.
  process.on('exit', cancel);
  const [outcome] = await Promise.allSettled([running]);
  process.off('exit', cancel);
  signal?.removeEventListener('abort', cancel);
  // The last steps may still be queued behind the result.
  await setImmediate();

  const result = outcome.status === 'fulfilled' ? JSON.parse(outcome.value) : undefined;
  if (thrownByListener.length > 0) throw thrownByListener[0];
  if (signal?.aborted) throw abortError(signal, { [resultName]: result });
  if (outcome.status === 'rejected') throw outcome.reason;
  return result;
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
 * @param {object} [soFar]
 */
function abortError(signal, soFar) {
  const error = new Error('The job was aborted', { cause: signal.reason });
  return Object.assign(error, { name: 'AbortError', code: 'ABORT_ERR' }, soFar);
}

module.exports = { diagnose, scan };
