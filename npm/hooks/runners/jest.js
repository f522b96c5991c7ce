// Jest, as its `--testSequencer`. Jest starts once; its runner then runs a file in a fresh sandbox for each plan.
'use strict';
const { createRequire } = require('node:module');
const path = require('node:path');
const { Channel } = require('../channel.js');
const natives = require('../natives.js');
const { Patches } = require('../patches.js');
const { ownFrames } = require('../stack.js');
const { Trial } = require('../trial.js');
const { ProcessState } = require('./process-state.js');
const { cacheSandboxCode } = require('./sandbox-cache.js');

/** @typedef {any} Node a describe block or a test of jest-circus */
/** @typedef {{ path: string, context: { config: any } }} TestFile */

/**
 * @param {string} file
 * @param {string} absolute
 * @param {() => any} state jest-circus's
 * @returns {import('../order.js').Tree<Node>}
 */
function treeOf(file, absolute, state) {
  /** @type {(node: Node) => boolean} */
  const isOff = (node) => Boolean(node) && (node.mode === 'skip' || node.mode === 'todo' || isOff(node.parent));
  /** @type {(node: Node) => string[]} */
  const titlesOf = (node) => (node.parent ? [...titlesOf(node.parent), node.name] : []);
  return {
    children: (node) => node.children,
    setChildren: (block, children) => (block.children = children),
    title: (node) => String(node.name),
    file: () => file,
    isSkipped: (test) =>
      isOff(test) ||
      state().testNamePattern?.test(titlesOf(test).join(' ')) === false ||
      (state().hasFocusedTests && test.mode !== 'only'),
    isConcurrent: (test) => Boolean(test.concurrent),
    line: (test) => ownFrames(String(test.asyncError?.stack)).find((frame) => frame.file === absolute)?.line,
  };
}

/**
 * Jest keeps an error beside one made where the test was declared. A timeout is only a string.
 * @param {unknown} entry
 */
function errorOf(entry) {
  if (!Array.isArray(entry)) return entry;
  const [error, declared] = entry;
  return error ?? declared;
}

/**
 * @param {Trial<Node>} trial
 * @param {any} realm
 * @param {any} event
 * @param {any} state
 */
function onEvent(trial, realm, { name, test }, state) {
  if (name === 'run_start') {
    const root = state.rootDescribeBlock;
    root.children = trial.arrange(root.children);
    if (root.children.length === 0) root.hooks = [];
    if (state.describeRetryOptions) state.describeRetryOptions = new WeakMap();
    Object.defineProperty(realm, Symbol.for('RETRY_TIMES'), { get: () => 0, set() {}, configurable: true });
  } else if (name === 'test_start') {
    trial.begin(test, test.timeout ?? state.testTimeout);
  } else if (name === 'test_skip' || name === 'test_todo') {
    trial.end(test, 'skipped');
  } else if (name === 'test_done') {
    trial.end(test, test.errors.length > 0 ? 'failed' : 'passed', errorOf(test.errors[0]));
  }
}

class Session {
  #channel;
  #files;
  /** @type {((environment: any) => void) | undefined} */
  #onEnvironment;

  /**
   * @param {Channel} channel
   * @param {TestFile[]} files
   */
  constructor(channel, files) {
    this.#channel = channel;
    this.#files = files;
  }

  /** The runtime is built once the sandbox exists, and before the project's setup files run in it. */
  takeOver() {
    const { config } = this.#files[0].context;
    const fromCircus = createRequire(config.testRunner);
    const exported = fromCircus('jest-runtime');
    const Runtime = new Proxy(exported.default, {
      construct: (target, args) => {
        this.#onEnvironment?.(args[1]);
        return Reflect.construct(target, args);
      },
    });
    const cached = /** @type {NodeJS.Module} */ (require.cache[fromCircus.resolve('jest-runtime')]);
    cached.exports = { ...exported, __esModule: true, default: Runtime };

    const Runner = require(config.runner);
    const patches = new Patches();
    patches.wrap((Runner.default ?? Runner).prototype, 'runTests', (_proceed, [, ...options], runner) => {
      patches.undo();
      return this.#serve(runner, options);
    });
  }

  /**
   * @param {any} runner
   * @param {unknown[]} options
   */
  async #serve(runner, options) {
    const globalConfig = { ...runner._globalConfig, randomize: false };
    cacheSandboxCode();
    const state = new ProcessState();
    for (;;) {
      const plan = await this.#channel.nextPlan();
      if (plan.task === 'stop') break;
      const [file] = plan.files;
      const testFile = this.#files.find((known) => known.path === path.join(this.#channel.root, file));
      // Results go to a runner that no reporter listens to.
      if (testFile) await this.#run(plan, testFile, new runner.constructor(globalConfig, runner._context), options);
      this.#channel.emit({ type: 'done', reusable: await state.isUnchanged() });
    }
    const configs = [globalConfig, ...this.#files.map(({ context }) => context.config)];
    if (!configs.some((config) => config.globalTeardown)) natives.exit(0);
    runner.constructor.prototype.runTests = async () => {};
  }

  /**
   * @param {import('../protocol.js').Plan} plan
   * @param {TestFile} testFile
   * @param {any} runner
   * @param {unknown[]} options
   */
  async #run(plan, testFile, runner, options) {
    const [file] = plan.files;
    /** @type {any} */
    let circus;
    const trial = new Trial(
      this.#channel,
      plan,
      treeOf(file, testFile.path, () => circus),
    );
    this.#onEnvironment = (environment) => {
      const realm = environment.global;
      const usersHandler = environment.handleTestEvent?.bind(environment);
      environment.handleTestEvent = (/** @type {any} */ event, /** @type {any} */ state) => {
        circus = state;
        onEvent(trial, realm, event, state);
        return usersHandler?.(event, state);
      };
      trial.install(realm);
      trial.loadFile(file);
    };
    let hasFailed = false;
    runner.on('test-file-failure', (/** @type {unknown[]} */ [, error]) => {
      hasFailed = true;
      if (!trial.isOver) trial.failToLoad(file, error);
    });
    await runner.runTests([testFile], ...options);
    trial.uninstall();
    if (!circus && !hasFailed) {
      throw new Error("flakerad's hooks did not load: they need Jest's own runner and jest-circus. Use flakehunter.");
    }
  }
}

/**
 * @param {{ folder: string, root: string }} worker
 * @returns the sequencer's class
 */
function start(worker) {
  return class Sequencer {
    /** @param {TestFile[]} files */
    sort(files) {
      if (files.length > 0) new Session(new Channel(worker), files).takeOver();
      return files;
    }

    cacheResults() {}
  };
}

module.exports = { start };
