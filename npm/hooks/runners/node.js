// node:test, in the process of one test file. Its Test class is private: an async hook hands over the first instance.
'use strict';
const { createHook } = require('node:async_hooks');
const path = require('node:path');
const { fileURLToPath } = require('node:url');
const { isMainThread } = require('node:worker_threads');
const { Channel } = require('../channel.js');
const { planForThisProcess } = require('../forks/serve.js');
const natives = require('../natives.js');
const { Patches, around } = require('../patches.js');
const { projectCaller } = require('../stack.js');
const { beginFile, onEveryEvent, reportFailure } = require('../suite.js');
const { Trial, loadControls } = require('../trial.js');
const { mustLinger, testsToRun } = require('./ending.js');

/** @typedef {any} Test */

/** How long a file that holds the process open may go without declaring a test before it counts as finished. */
const QUIET_MS = 1000;

/** @type {Set<Test>} the tests and `before` hooks that are running */
const waitedFor = new Set();

/** @param {Test} test */
const isSuite = (test) => test.constructor.name === 'Suite';

/** @type {(node: Test) => Test[] | undefined} */
const childrenOf = (node) => (isSuite(node) ? node.subtests : undefined);

/** @type {(test: Test) => boolean} */
const isBesideOthers = ({ parent }) => Boolean(parent) && (parent.concurrency > 1 || isBesideOthers(parent));

/** @param {Test} test left out by a name pattern, from Node 22, without being skipped */
const isSkipped = (test) => Boolean(test.skipped || test.filtered);

/** Before Node 22, a test that skips itself and then throws fails the run. */
const IS_SKIP_FINAL = parseInt(process.versions.node) >= 22;

/**
 * The failure of a `todo` does not fail the run. Node has already turned that of an `expectFailure` into a pass.
 * @param {Test} test
 * @returns {import('../trial.js').Status}
 */
function statusOf(test) {
  if (test.passed) return isSkipped(test) ? 'skipped' : 'passed';
  return test.isTodo || (test.skipped && IS_SKIP_FINAL) ? 'skipped' : 'failed';
}

/** @type {(test: Test) => string[]} */
const titlesOf = (test) => (test.parent ? [...titlesOf(test.parent), test.name] : []);

/**
 * @param {string} file
 * @param {string} root
 * @returns {import('../order.js').Tree<Test>}
 */
function treeOf(file, root) {
  return {
    children: childrenOf,
    setChildren: (suite, children) => (suite.subtests = children),
    title: (node) => node.name,
    file: () => file,
    isSkipped: (test) => isSkipped(test) || Boolean(test.isTodo),
    hasAfterHook: (suite) => suite.hooks.after.length > 0,
    skip(test) {
      test.fn = () => {};
      if (!test.startTime) test.skip();
    },
    empty: (test) => Object.assign(test, { fn() {}, plan: null }),
    giveUp: () => waitedFor.forEach((test) => test.signal.dispatchEvent(new Event('abort'))),
    isConcurrent: (test) => !isSuite(test) && test.parent.concurrency > 1,
    line: (test) => (/\.[cm]?js$/.test(file) && test.loc?.file === path.join(root, file) ? test.loc.line : undefined),
    hasSubtests: true,
  };
}

/** @param {Test} node */
async function built(node) {
  if (!isSuite(node)) return;
  await node.buildSuite;
  await Promise.all(node.subtests.map(built));
}

/**
 * What the test's own code threw, from inside node:test's wrappers.
 * @param {Test} test
 * @param {Test[]} [seen] a parent that cancels its subtest fails for that subtest
 * @returns {unknown}
 */
function errorOf(test, seen = []) {
  const { error } = test;
  const source =
    error?.failureType === 'subtestsFailed'
      ? test.subtests.find((/** @type {Test} */ sub) => !sub.passed && !sub.isTodo)
      : error?.failureType === 'cancelledByParent' && test.parent;
  if (source?.error && !seen.includes(source)) return errorOf(source, [...seen, test]);
  return error?.code === 'ERR_TEST_FAILURE' ? error.cause : error;
}

class Session {
  #trial;
  /** @type {{ test: Test, start: () => Promise<void>, resolve: (started?: Promise<void>) => void }[]} */
  #batch = [];
  #unfinished = 0;
  /** @type {NodeJS.Timeout | undefined} */
  #quiet;
  #isFinishing = false;
  /** @type {(() => unknown)[] | undefined} the root's `before` hooks, which a listing runs only if it must tidy up */
  #withheld;
  /** @type {Test | undefined} of those that a real run has, subtests aside */
  #last;
  hasBegun = false;

  /** @param {Trial<Test>} trial */
  constructor(trial) {
    this.#trial = trial;
    this.#withheld = trial.plan.task === 'list' ? [] : undefined;
  }

  /** @param {Test} root */
  takeOver(root) {
    const prototype = Object.getPrototypeOf(root);
    const patches = new Patches();
    const trial = this.#trial;
    // Nobody reads the report, and it takes longer to write than a small test takes to run. The root is still being built.
    natives.nextTick(() => around(root.reporter, 'push', (push, [event]) => event !== null || push()));
    // Its listener for the end only writes the summary, unless there is a global teardown to run.
    this.dropSummary = () => {
      const { teardown, globalTeardownFunction } = root.harness ?? {};
      if (teardown && !globalTeardownFunction) process.off('beforeExit', teardown);
    };
    // The root's run is its `after` hooks, which node:test starts by counting tests that may now never run.
    this.runAfterHooks = prototype.run.bind(root);
    patches.wrap(prototype, 'run', (proceed, _args, test) => {
      if (test === root || this.#withheld?.push(proceed)) return Promise.resolve();
      test.timeout = trial.limit(test.timeout);
      this.hasBegun ||= Boolean(test.parent);
      if (!trial.order.holdsWantedSubtest(test)) trial.begin(test, test.timeout);
      const running = proceed();
      if (isSuite(test) || test.hookType?.startsWith('after')) return running;
      waitedFor.add(test);
      running.then(
        () => waitedFor.delete(test),
        () => {},
      );
      return running;
    });
    patches.wrap(prototype, 'postRun', (proceed, _args, test) => {
      const result = proceed();
      trial.end(test, statusOf(test), errorOf(test));
      return result;
    });
    patches.wrap(prototype, 'start', (proceed, _args, test) => {
      if (test.parent === root) return this.#hold(test, proceed);
      return isSuite(test.parent) ? proceed() : this.#startSubtest(test, proceed);
    });
  }

  /**
   * A subtest exists only while its parent runs, so it can be left out but not moved.
   * @param {Test} test
   * @param {() => Promise<void>} start
   */
  #startSubtest(test, start) {
    const trial = this.#trial;
    const isChosenOneByOne = trial.plan.task === 'discover' || trial.order.holdsWantedSubtest(test.parent);
    if (isChosenOneByOne && trial.arrange([test], titlesOf(test.parent)).length === 0) {
      test.fn = () => {};
      test.skip();
    }
    return start();
  }

  /**
   * Top-level tests wait for the file to finish declaring them.
   * @param {Test} test
   * @param {() => Promise<void>} start
   */
  #hold(test, start) {
    natives.clearTimeout(this.#quiet);
    this.#unfinished += 1;
    if (this.#batch.length === 0) natives.setImmediate(() => this.#startBatch());
    return new Promise((resolve) => this.#batch.push({ test, start, resolve })).finally(() => this.#finishOne());
  }

  async #startBatch() {
    const batch = new Map(this.#batch.splice(0).map((held) => [held.test, held]));
    await Promise.all([...batch.keys()].map(built));
    this.#last = testsToRun([...batch.keys()], { children: childrenOf, isSkipped }).at(-1) ?? this.#last;
    const kept = this.#trial.arrange([...batch.keys()]);
    if (kept.length > 0 && this.#withheld) {
      const hooks = this.#withheld;
      this.#withheld = undefined;
      for (const run of hooks) await run();
    }
    for (const test of kept) batch.get(test)?.resolve(batch.get(test)?.start());
    for (const { resolve } of batch.values()) resolve();
  }

  #finishOne() {
    if (--this.#unfinished > 0) return;
    if (this.#trial.isOver) this.finish();
    else if (this.#trial.plan.target?.file !== this.#trial.plan.files[0]) {
      this.#quiet = natives.setTimeout(() => this.finish(), QUIET_MS).unref();
    }
  }

  async finish() {
    if (this.#isFinishing) return;
    this.#isFinishing = true;
    // A file that declared no test still has its listing.
    this.#trial.arrange([]);
    const { plan, order } = this.#trial;
    // With --test-force-exit, Node ends the process after those hooks. A real run may have other tests to run first.
    if (mustLinger(plan, () => order.target !== this.#last || isBesideOthers(order.target ?? {})))
      new Patches().wrap(process, 'exit', (exit) => projectCaller(true) && exit());
    if (!this.#withheld) await this.runAfterHooks?.();
    this.dropSummary?.();
    this.#trial.exit();
  }
}

/** @param {import('../protocol.js').Brief} brief */
function start(brief) {
  if (!isMainThread) return;
  // A child that the test forks would inherit the preload.
  process.execArgv.splice(0, 2);
  loadControls();
  require('node:test');
  const channel = new Channel(brief);
  // Node lays an error that nothing caught on the test that caused it, which may be allowed to fail.
  const mayBeExpected = () => [...waitedFor].some((test) => test.isTodo || test.expectFailure);
  around(channel, 'emit', (emit, [{ type }]) => (type === 'unhandled' && mayBeExpected()) || emit());
  const plan = planForThisProcess(channel);
  const [file] = plan.files;
  const trial = new Trial(channel, plan, treeOf(file, channel.root));
  const session = new Session(trial);
  const firstTest = createHook({
    init(_id, type, _trigger, resource) {
      if (type !== 'Test') return;
      firstTest.disable();
      session.takeOver(resource);
    },
  }).enable();
  process.on('uncaughtExceptionMonitor', (error) => session.hasBegun || trial.failToLoad(file, error));
  // After node:test's own listener, which fails the tests that can never finish.
  process.once('beforeExit', () => natives.setImmediate(() => session.finish()));
  trial.install(globalThis);
  trial.watchUnhandledErrors();
  trial.loadFile(file);
}

function observe() {
  const file = process.env.NODE_TEST_CONTEXT && isMainThread ? process.argv[1] : undefined;
  /** @type {(() => void) | undefined} */
  let end;
  // Not sooner: a program that a test starts has the variable too, and may end as it likes.
  const begin = () => {
    if (end || !file) return;
    process.on('exit', (end = beginFile(file)));
    new Patches().wrap(process, 'exit', (proceed) => {
      if (end && projectCaller(false)) process.off('exit', end);
      return proceed();
    });
  };
  /** @type {string[]} those of the test that started last */
  const titles = [];
  onEveryEvent((emitter, event, [data]) => {
    if (emitter.constructor?.name !== 'TestsStream') return;
    begin();
    if (event === 'test:start') titles.splice(data.nesting, Infinity, data.name);
    if (event === 'test:fail') reportTest(data, titles);
  });
}

/**
 * @param {any} data of `test:fail`
 * @param {string[]} started
 */
function reportTest({ name, nesting, file, todo, skip, details: { error, type } }, started) {
  if (todo !== undefined || (skip !== undefined && IS_SKIP_FINAL)) return;
  if (['subtestsFailed', 'cancelledByParent'].includes(error?.failureType)) return;
  if (error && 'exitCode' in error) {
    const message = `its process ended with ${error.signal ?? `exit code ${error.exitCode}`}`;
    return reportFailure({ titles: [], file: path.resolve(name), error: { message }, isOutsideTest: true });
  }
  reportFailure({
    titles: [...started.slice(0, nesting), name],
    file: file?.startsWith('file:') ? fileURLToPath(file) : file,
    error: error?.cause instanceof Error ? error.cause : { message: error?.message },
    isOutsideTest: type === 'suite',
  });
}

module.exports = { observe, start };
