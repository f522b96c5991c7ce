// Mocha, as its first `--require`: the options are parsed, and none of the project's code has loaded.
'use strict';
const { readFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');
const { Channel } = require('../channel.js');
const { Patches } = require('../patches.js');
const bootCache = require('../shortcuts/boot-cache.js');
const { fromRoot } = require('../stack.js');
const { onEveryEvent, reportFailure } = require('../suite.js');
const { Trial, loadControls } = require('../trial.js');

/** @import { Brief, Plan } from '../protocol.js' */
/** @typedef {any} Node a suite, a test or a hook */

const DECLARES_TESTS = /^[ \t]*(describe|context|suite|it|specify|test)(\.\w+)?\(/m;

/** @param {Node} suite */
const childrenOf = (suite) => suite.tests && [...suite.tests, ...suite.suites];

/**
 * @param {Node} suite
 * @param {Node[]} children
 * @param {Node} target
 */
function setChildren(suite, children, target) {
  suite.bail(false);
  suite.tests = children.filter((child) => !child.tests);
  // A suite's own tests always run before the suites in it.
  suite.suites = children.includes(target) ? [] : children.filter((child) => child.tests);
  for (const test of suite.tests) {
    test.retries(0);
    test.retries = (/** @type {unknown} */ count) => (count === undefined ? 0 : test);
  }
}

/**
 * The plan's files, and those of Mocha's own list that only set things up. With `--delay`, any file may start the run.
 * @param {{ files: string[], options: { file?: string[], delay?: boolean } }} mocha
 * @param {Plan} plan
 * @param {string} root
 */
function filesToLoad({ files, options }, plan, root) {
  const planned = plan.files.map((file) => path.join(root, file));
  const needed = new Set([...planned, ...(options.file ?? []).map((file) => path.resolve(file))]);
  const isKept = (/** @type {string} */ file) =>
    plan.wholeSuite || options.delay || needed.has(file) || !DECLARES_TESTS.test(readFileSync(file, 'utf8'));
  return [...new Set([...files.map((file) => path.resolve(file)).filter(isKept), ...planned])];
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
    trial.end(test, errors.length > 0 ? 'failed' : test.isPending() ? 'skipped' : 'passed', errors[0]);
  };
  runner.on('start', () => {
    const root = runner.suite;
    const kept = trial.arrange(childrenOf(root));
    setChildren(root, kept, trial.order.target);
  });
  runner.on('test', (test) => {
    endRunning();
    running = { test, errors: [] };
    trial.begin(test, test.timeout());
  });
  runner.on('hook', (hook) => /^"(before|after) all"/.test(hook.title) && endRunning());
  for (const event of ['suite', 'suite end']) runner.on(event, endRunning);
  runner.on('pending', (test) => test !== running?.test && trial.end(test, 'skipped'));
  runner.on('fail', (failed, error) => {
    running?.errors.push(error);
    const { target } = trial.order;
    // A failed hook stops every test under its suite.
    if (failed.type === 'hook' && running?.test !== target && encloses(failed.parent, target))
      trial.end(target, 'failed', error);
  });
}

/** @type {(suite: Node, node: Node) => boolean} */
const encloses = (suite, node) => Boolean(node) && (node.parent === suite || encloses(suite, node.parent));

/** @param {Brief} brief */
function start(brief) {
  const load = createRequire(String(brief.entry));
  // The entry may be a wrapper's, such as ts-mocha's.
  const exported = load(load('../package.json').name === 'mocha' ? '..' : 'mocha');
  const Mocha = exported.default ?? exported;
  const channel = new Channel(brief);
  loadControls();
  bootCache.stop();
  const plan = channel.blockForPlan();
  /** @type {{ grep?: RegExp, invert?: boolean }} */
  let filter = {};
  const isFilteredOut = (/** @type {Node} */ test) => filter.grep?.test(test.fullTitle()) === Boolean(filter.invert);
  /** @type {Trial<Node>} */
  const trial = new Trial(channel, plan, {
    children: childrenOf,
    setChildren: (suite, children) => setChildren(suite, children, trial.order.target),
    title: (node) => node.title,
    file: (test) => fromRoot(channel.root, test.file ?? ''),
    isSkipped: (test) => test.isPending() || isFilteredOut(test),
  });

  /** @type {string} */
  let loading = plan.files[0];
  /** @param {any} mocha */
  const chooseFiles = (mocha) => {
    patches.undo();
    filter = mocha.options;
    mocha.files = filesToLoad(mocha, plan, channel.root);
    mocha.suite.on('pre-require', (/** @type {unknown} */ _globals, /** @type {string} */ file) => {
      loading = fromRoot(channel.root, file);
      trial.loadFile(loading);
    });
    patches = new Patches();
    patches.wrap(Mocha.Runner.prototype, 'run', (proceed, _args, runner) => {
      // A test may run a Mocha of its own.
      patches.undo();
      follow(runner, trial);
      trial.loadFile(plan.target?.file ?? loading);
      return proceed();
    });
    patches.wrap(mocha, 'run', (proceed) => proceed([() => trial.exit()]));
  };
  let patches = new Patches();
  patches.wrap(Mocha.prototype, 'loadFilesAsync', (proceed, _args, mocha) => {
    chooseFiles(mocha);
    return proceed().catch((/** @type {unknown} */ error) => {
      trial.failToLoad(loading, error);
      throw error;
    });
  });
  trial.install(globalThis);
  trial.watchUnhandledErrors();
}

function observe() {
  onEveryEvent((_runner, event, [failed, error]) => {
    if (event !== 'fail' || typeof failed?.titlePath !== 'function') return;
    const test = / each" hook/.test(failed.title) ? (failed.ctx?.currentTest ?? failed) : failed;
    reportFailure({ titles: test.titlePath(), file: test.file, error, isOutsideTest: test.type !== 'test' });
  });
}

module.exports = { observe, start };
