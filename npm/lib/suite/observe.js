// Preloaded into every Node process of a suite that `flakerad ci` runs. It logs each failure, as a TestResult.
'use strict';
const EventEmitter = require('node:events');
const { appendFileSync } = require('node:fs');
const Module = require('node:module');
const path = require('node:path');
const { stripVTControlCharacters } = require('node:util');

/** @typedef {{ message?: string, stack?: string }} Thrown */
/** @typedef {{ titles: string[], file?: string, error?: Thrown, outsideTest?: boolean }} Failure */

const HAS_REPORTER = /^--reporters?(=|$)/;

let logPath = '';

/** @param {Failure} failure */
function record({ titles, file, error, outsideTest = false }) {
  const clean = (/** @type {unknown} */ text) => (text ? stripVTControlCharacters(String(text)) : undefined);
  const id = titles.join(' › ') || path.basename(file ?? 'the suite');
  const result = {
    id,
    status: 'failed',
    file,
    message: clean(error?.message),
    details: clean(error?.stack),
    outsideTest,
  };
  appendFileSync(logPath, `${JSON.stringify(result)}\n`);
}

/** @param {string} log */
function observe(log) {
  logPath = log;
  observeJest();
  observeEvents();
  if (/[\\/]vitest(\.mjs)?$/.test(process.argv[1] ?? '')) {
    const chosen = process.argv.some((word) => HAS_REPORTER.test(word));
    process.argv.push(...(chosen ? [] : ['--reporter=default']), `--reporter=${path.join(__dirname, 'vitest.js')}`);
  }
}

/** Jest's command line, and each wrapper of it, gets the results from `runCLI`. */
function observeJest() {
  const { require: load } = Module.prototype;
  /** @type {any} */ (Module.prototype).require = function (/** @type {string} */ name) {
    const loaded = load.call(this, name);
    if (name !== '@jest/core') return loaded;
    const runCLI = async (/** @type {unknown[]} */ ...args) => {
      const outcome = await loaded.runCLI(...args);
      outcome.results.testResults.forEach(recordJestFile);
      return outcome;
    };
    return { __esModule: true, ...loaded, runCLI };
  };
}

/** @param {any} result Jest's TestResult */
function recordJestFile({ testFilePath: file, testExecError, testResults }) {
  if (testExecError) record({ titles: [], file, error: testExecError, outsideTest: true });
  for (const { status, ancestorTitles, title, failureMessages } of testResults) {
    if (status === 'failed') record({ titles: [...ancestorTitles, title], file, error: { stack: failureMessages[0] } });
  }
}

/** Mocha and node:test tell their reporters through emitters that cannot be reached from outside. */
function observeEvents() {
  const { emit } = EventEmitter.prototype;
  /** @type {string[]} */
  const titles = [];
  EventEmitter.prototype.emit = function (/** @type {string | symbol} */ event, /** @type {any[]} */ ...args) {
    if (event === 'fail' && typeof args[0]?.titlePath === 'function') recordMocha(args[0], args[1]);
    if (this.constructor?.name === 'TestsStream') {
      if (event === 'test:start') titles.splice(args[0].nesting, Infinity, args[0].name);
      if (event === 'test:fail') recordNodeTest(args[0], titles);
    }
    return emit.call(this, event, ...args);
  };
}

/**
 * @param {any} runnable a test or a hook
 * @param {Thrown} error
 */
function recordMocha(runnable, error) {
  const test = / each" hook/.test(runnable.title) ? (runnable.ctx?.currentTest ?? runnable) : runnable;
  record({ titles: test.titlePath(), file: test.file, error, outsideTest: test.type !== 'test' });
}

/**
 * @param {any} event the data of `test:fail`
 * @param {string[]} titles those of the test that started last
 */
function recordNodeTest({ name, nesting, file, todo, details: { error, type } }, titles) {
  if (todo !== undefined || ['subtestsFailed', 'cancelledByParent'].includes(error?.failureType)) return;
  if (error && 'exitCode' in error) {
    const message = `its process ended with ${error.signal ?? `exit code ${error.exitCode}`}`;
    return record({ titles: [], file: path.resolve(name), error: { message }, outsideTest: true });
  }
  const thrown = error?.cause instanceof Error ? error.cause : { message: error?.message };
  const declaredIn = file?.startsWith('file:') ? require('node:url').fileURLToPath(file) : file;
  record({
    titles: [...titles.slice(0, nesting), name],
    file: declaredIn,
    error: thrown,
    outsideTest: type === 'suite',
  });
}

module.exports = { observe, record };
