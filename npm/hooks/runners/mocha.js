// Mocha, as its first `--require` or, before Mocha 6, Node's. None of the project's code has loaded yet.
'use strict';
const { createRequire } = require('node:module');
const path = require('node:path');
const { isMainThread } = require('node:worker_threads');
const { Channel } = require('../channel.js');
const { planForThisProcess } = require('../forks/serve.js');
const { Patches, around } = require('../patches.js');
const { fromRoot } = require('../stack.js');
const { beginPart, onEveryEvent, reportFailure } = require('../suite.js');
const { Trial, loadControls } = require('../trial.js');
const { endTrial, hasUnloaded, testsToRun } = require('./ending.js');
const { filesToLoad } = require('./files.js');

/** @import { Brief } from '../protocol.js' */
/** @typedef {any} Node a suite, a test or a hook */

/** @param {Node} suite */
const childrenOf = (suite) => suite.tests && [...suite.tests, ...suite.suites];

/** @type {(node: Node) => boolean} */
const isPending = (node) => Boolean(node) && Boolean(node.pending || isPending(node.parent));

/** @type {(node: Node) => string} */
const fileOf = (node) => (node ? (node.file ?? fileOf(node.parent)) : '');

/** @type {(node: Node) => string[]} */
const titlesOf = (node) => (node.parent ? [...titlesOf(node.parent), node.title] : []);

/**
 * @param {Node} suite
 * @param {Node[]} children
 * @param {Trial<Node>['order']} order
 */
function setChildren(suite, children, { target, standIns }) {
  suite.bail(false);
  suite.tests = children.filter((child) => !child.tests);
  // A suite's own tests always run before the suites in it.
  suite.suites = children.filter((child) => child.tests && (!suite.tests.includes(target) || standIns.has(child)));
  for (const test of suite.tests) {
    test.retries?.(0);
    test.retries = (/** @type {unknown} */ count) => (count === undefined ? 0 : test);
  }
}

/**
 * Mocha asks for the limit each time that it needs it, and a test may set it at any time.
 * @param {Node} runnable
 * @param {Trial<Node>} trial
 */
function lengthen(runnable, trial) {
  if (Object.hasOwn(runnable, 'timeout')) return;
  around(runnable, 'timeout', (proceed, args) => (args.length > 0 ? proceed() : trial.limit(proceed())));
}

/**
 * @param {import('node:events').EventEmitter & { suite: Node }} runner
 * @param {Trial<Node>} trial
 */
function follow(runner, trial) {
  /** @type {{ test: Node, errors: unknown[] } | undefined} */
  let running;
  // Mocha announces a test's end before its afterEach hooks, so the next event marks it instead.
  const endRunning = () => {
    if (!running) return;
    const { test, errors } = running;
    running = undefined;
    trial.end(test, errors.length > 0 ? 'failed' : isPending(test) ? 'skipped' : 'passed', errors[0]);
  };
  if (trial.plan.setting.timeoutFactor)
    for (const event of ['test', 'hook']) runner.on(event, (it) => lengthen(it, trial));
  runner.on('start', () => {
    const root = runner.suite;
    const kept = trial.arrange(childrenOf(root));
    setChildren(root, kept, trial.order);
  });
  runner.on('test', (test) => {
    endRunning();
    running = { test, errors: [] };
    trial.begin(test, test.timeout());
  });
  runner.on('hook', (hook) => /^"(before|after) all"/.test(hook.title) && endRunning());
  for (const event of ['suite', 'suite end']) runner.on(event, endRunning);
  runner.on('pending', (test) => test !== running?.test && trial.end(test, 'skipped'));
  /** @type {unknown} */
  let stray;
  // Mocha gives the run up when a test that has passed throws. A moment later, the error would have been the target's.
  runner.on('end', () => {
    const { target } = trial.order;
    if (!stray || !target || trial.isOver) return;
    trial.begin(target, undefined);
    trial.end(target, 'failed', stray);
  });
  runner.on('fail', (failed, error) => {
    if (error?.uncaught) stray = error;
    // Nobody reads the reporter's diff, and a large one is slow. `--no-diff` would be seen by the tests too.
    Reflect.set(Object(error), 'showDiff', false);
    running?.errors.push(error);
    if (failed.type !== 'hook') return;
    // A failed hook stops every test under its suite.
    for (const test of trial.awaited)
      if (test !== running?.test && encloses(failed.parent, test)) trial.end(test, 'failed', error);
  });
}

/** @type {(suite: Node, node: Node) => boolean} */
const encloses = (suite, node) => Boolean(node) && (node.parent === suite || encloses(suite, node.parent));

/**
 * Before Mocha 6, only its program knows. Before Mocha 4, that is the default.
 * @param {any} mocha
 * @param {NodeRequire} load
 */
function forcesExit(mocha, load) {
  if (mocha.version) return Boolean(mocha.options.exit);
  const has = (/** @type {string} */ flag) => process.argv.includes(flag);
  return parseInt(load('../package.json').version) < 4 ? !has('--no-exit') : has('--exit');
}

/** @param {Brief} brief */
function start(brief) {
  const option = `--require ${JSON.stringify(brief.preload)} `;
  if (process.env.NODE_OPTIONS?.startsWith(option)) {
    // An old Mocha's program only starts `_mocha`.
    if (path.basename(process.argv[1] ?? '') !== '_mocha') return;
    process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.slice(option.length);
  }
  // In a wrapper's process it is Node's `--require`, which a thread or a child of the test would inherit.
  if (!isMainThread) return;
  const isInWrapper = process.execArgv[1] === brief.preload;
  if (isInWrapper) process.execArgv.splice(0, 2);
  const load = createRequire(String(brief.entry));
  const exported = load('..');
  const Mocha = exported.default ?? exported;
  const channel = new Channel(brief);
  loadControls();
  const plan = planForThisProcess(channel);
  /** @type {{ grep?: RegExp, invert?: boolean }} */
  let filter = {};
  /** @type {{ currentRunnable?: Node } | undefined} */
  let following;
  const isFilteredOut = (/** @type {Node} */ test) => filter.grep?.test(test.fullTitle()) === Boolean(filter.invert);
  const isSkipped = (/** @type {Node} */ test) => isPending(test) || isFilteredOut(test);
  /** @type {Trial<Node>} */
  const trial = new Trial(channel, plan, {
    children: childrenOf,
    setChildren: (suite, children) => setChildren(suite, children, trial.order),
    title: (node) => node.title,
    file: (test) => fromRoot(channel.root, fileOf(test)),
    isSkipped,
    hasAfterHook: (suite) => suite._afterAll.length > 0,
    skip: (test) => (test.pending = true),
    empty: (test) => Object.assign(test, { fn() {}, async: 0, sync: true }),
    giveUp: () => following?.currentRunnable?.callback?.(new Error('The run was given up')),
  });

  /** @type {string} */
  let loading = plan.files[0];
  /** @param {any} mocha */
  const chooseFiles = (mocha) => {
    patches.undo();
    filter = mocha.options;
    mocha.options.forbidOnly = false;
    if (isInWrapper) mocha.reporter('dot').parallelMode?.(false);
    const [files, first] = [mocha.files, mocha.options.file ?? []].map((all) =>
      all.map((/** @type {string} */ file) => path.resolve(file)),
    );
    // With `--delay`, any file may start the run.
    mocha.files = filesToLoad(files, plan, channel.root, mocha.options.delay ? files : first);
    // Mocha 1 does not say where a test is from.
    mocha.suite.on('post-require', (/** @type {unknown} */ _globals, /** @type {string} */ file) => {
      for (const child of childrenOf(mocha.suite)) child.file ??= file;
    });
    mocha.suite.on('pre-require', (/** @type {unknown} */ _globals, /** @type {string} */ file) => {
      loading = fromRoot(channel.root, file);
      trial.loadFile(loading);
    });
    /** @type {Node} */
    let last;
    const isKeptAlive = () => {
      const { target } = trial.order;
      if (!forcesExit(mocha, load) || !target || target !== last || (brief.isParallel && files.length > 1)) return true;
      // A test outside any suite runs before the suites of every file.
      return hasUnloaded(files, mocha.files, target.parent.root ? undefined : fileOf(target));
    };
    patches = new Patches();
    patches.wrap(Mocha.Runner.prototype, 'run', (proceed, _args, runner) => {
      // A test may run a Mocha of its own.
      patches.undo();
      runner.once('start', () => (last = testsToRun([runner.suite], { children: childrenOf, isSkipped }).at(-1)));
      follow((following = runner), trial);
      trial.loadFile(plan.target?.file ?? loading);
      return proceed();
    });
    patches.wrap(mocha, 'run', (proceed) => proceed([() => endTrial(trial, channel, isKeptAlive)]));
  };
  const failToLoad = (/** @type {unknown} */ error) => {
    trial.failToLoad(loading, error);
    throw error;
  };
  let patches = new Patches();
  patches.wrap(Mocha.prototype, 'loadFilesAsync', (proceed, _args, mocha) => {
    chooseFiles(mocha);
    return proceed().catch(failToLoad);
  });
  // Before Mocha 7.1, this loads the files.
  patches.wrap(Mocha.prototype, 'run', (_proceed, _args, mocha) => {
    chooseFiles(mocha);
    try {
      return mocha.run();
    } catch (error) {
      return failToLoad(error);
    }
  });
  trial.install(globalThis);
  trial.watchUnhandledErrors();
}

function observe() {
  /** @type {WeakMap<object, () => void>} */
  const ends = new WeakMap();
  onEveryEvent((/** @type {any} */ runner, event, [failed, error]) => {
    if (event === 'start' && typeof runner.suite?.bail === 'function') ends.set(runner, beginPart("Mocha's run"));
    if (event === 'end' && !(runner.failures > 0 && ends.has(runner) && runner.suite.bail())) ends.get(runner)?.();
    if (event !== 'fail' || typeof failed?.fullTitle !== 'function') return;
    // Mocha leaves out the rest of the hook's suite.
    if (failed.type === 'hook') ends.delete(runner);
    const test = / each" hook/.test(failed.title) ? (failed.ctx?.currentTest ?? failed) : failed;
    reportFailure({
      titles: titlesOf(test),
      file: fileOf(test) || undefined,
      error,
      isOutsideTest: test.type !== 'test',
    });
  });
}

module.exports = { observe, start };
