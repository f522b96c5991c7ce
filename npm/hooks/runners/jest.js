// Jest, as its `--testSequencer`. Jest starts once; its runner then runs a file in a fresh sandbox for each plan.
'use strict';
const Module = require('node:module');
const path = require('node:path');
const { Channel } = require('../channel.js');
const natives = require('../natives.js');
const { Patches } = require('../patches.js');
const { cacheSandboxCode } = require('../shortcuts/sandbox-cache.js');
const { reportFailure } = require('../suite.js');
const { Trial, loadControls } = require('../trial.js');
const { onEvent, treeOf } = require('./jest/circus.js');
const { ProcessState } = require('./jest/process-state.js');

/** @typedef {{ path: string, context: { config: any } }} TestFile */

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
    const fromCircus = Module.createRequire(config.testRunner);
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
 * @param {import('../protocol.js').Brief} brief
 * @returns the sequencer's class
 */
function start(brief) {
  if (brief.shortcuts.includes('sandbox-cache')) cacheSandboxCode();
  loadControls();
  return class Sequencer {
    /** @param {TestFile[]} files */
    sort(files) {
      if (files.length > 0) new Session(new Channel(brief), files).takeOver();
      return files;
    }

    cacheResults() {}
  };
}

/** Jest's command line, and each wrapper of it, gets the results from `runCLI`. */
function observe() {
  const { require: load } = Module.prototype;
  /** @type {any} */ (Module.prototype).require = function (/** @type {string} */ name) {
    const loaded = load.call(this, name);
    if (name !== '@jest/core') return loaded;
    const runCLI = async (/** @type {unknown[]} */ ...args) => {
      const outcome = await loaded.runCLI(...args);
      outcome.results.testResults.forEach(reportFile);
      return outcome;
    };
    return { __esModule: true, ...loaded, runCLI };
  };
}

/** @param {any} result Jest's TestResult */
function reportFile({ testFilePath: file, testExecError, testResults }) {
  if (testExecError) reportFailure({ titles: [], file, error: testExecError, isOutsideTest: true });
  for (const { status, ancestorTitles, title, failureMessages } of testResults) {
    if (status === 'failed')
      reportFailure({ titles: [...ancestorTitles, title], file, error: { stack: failureMessages[0] } });
  }
}

module.exports = { observe, start };
