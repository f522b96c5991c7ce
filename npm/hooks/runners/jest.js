// Jest, as its `--testSequencer`. Jest starts once; its runner then runs a file in a fresh sandbox for each plan.
'use strict';
const Module = require('node:module');
const path = require('node:path');
const { setFlagsFromString } = require('node:v8');
const { Channel } = require('../channel.js');
const natives = require('../natives.js');
const { Patches, around } = require('../patches.js');
const { cacheSandboxCode } = require('../shortcuts/sandbox-cache.js');
const { beginPart, reportFailure } = require('../suite.js');
const { Trial, confine, loadControls } = require('../trial.js');
const specs = require('./jasmine/specs.js');
const circus = require('./jest/circus.js');
const { ProcessState } = require('./jest/process-state.js');

/** @typedef {{ path: string, context: { config: any } }} TestFile */

const CORE = /[\\/]@jest[\\/]core[\\/]build[\\/]/;
const OWN_ENVIRONMENT = /[\\/]node_modules[\\/]jest-environment-(node|jsdom)[\\/]/;

/** @type {(it: { displayName?: any }) => string | undefined} */
const projectOf = ({ displayName }) => displayName?.name ?? displayName;

/**
 * By its class, since a comment in the file may choose it.
 * @param {object} environment
 */
const isJestsOwn = (environment) =>
  Object.entries(require.cache).some(
    ([file, module]) =>
      OWN_ENVIRONMENT.test(file) && (module?.exports.default ?? module?.exports) === environment.constructor,
  );

/**
 * Even with `--ci`, Jest writes a snapshot file anew when some of its tests did not run.
 * @param {any} realm
 */
function keepSnapshots(realm) {
  around(realm[Symbol.for('$$jest-matchers-object')]?.state.snapshotState, 'save', () => ({
    deleted: false,
    saved: false,
  }));
}

/**
 * Jest's legacy `useRealTimers` assigns the functions that the sandbox began with, and Testing Library calls it as it
 * loads. That would take the controls off, and make the library believe that the timers had been fake.
 * @param {any} environment
 * @param {() => void} install
 */
function keepTimers({ global: realm, fakeTimers }, install) {
  const saved = fakeTimers?._timerAPIs ?? {};
  const names = Object.keys(saved).filter((name) => saved[name] === realm[name]);
  install();
  for (const name of names) saved[name] = realm[name];
}

/**
 * The sandbox is given its `jasmine` before the project's files load.
 * @param {any} realm
 * @param {Trial<any>} trial
 * @param {() => void} onFound
 */
function followJasmine2(realm, trial, onFound) {
  const set = (/** @type {any} */ jasmine) => {
    Object.defineProperty(realm, 'jasmine', { value: jasmine, writable: true, enumerable: true, configurable: true });
    onFound();
    const env = jasmine.getEnv();
    // A concurrent test starts as it is declared, wanted or not. Jest adds its reporter once it has set the globals up.
    around(env, 'addReporter', (proceed) => {
      const { it } = realm;
      if (it?.concurrent) {
        // Before the first is declared, since that depends on the plan.
        const { concurrent } = it;
        const get = () => {
          trial.template?.hold('it.concurrent');
          return trial.plan.task !== 'list' && trial.plan.setting.order.mode === 'declared' ? concurrent : plain;
        };
        const plain = Object.assign((/** @type {unknown[]} */ ...args) => it(...args), it);
        Object.defineProperty(it, 'concurrent', { get });
      }
      return proceed();
    });
    around(env, 'execute', (proceed) => {
      keepSnapshots(realm);
      specs.follow(env, env.topSuite(), trial, jasmine);
      return proceed();
    });
  };
  Object.defineProperty(realm, 'jasmine', { set, get: () => undefined, configurable: true });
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
    const fromCore = Module.createRequire(String(Object.keys(require.cache).find((file) => CORE.test(file))));
    const fromRunner = Module.createRequire(fromCore.resolve('jest-runner'));
    const exported = fromRunner('jest-runtime');
    const Runtime = new Proxy(exported.default ?? exported, {
      construct: (target, args) => {
        this.#onEnvironment?.(args[1]);
        return Reflect.construct(target, args);
      },
    });
    const cached = /** @type {NodeJS.Module} */ (require.cache[fromRunner.resolve('jest-runtime')]);
    cached.exports = exported.default ? { ...exported, __esModule: true, default: Runtime } : Runtime;

    const Runner = fromCore(config.runner);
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
    const configs = [globalConfig, ...this.#files.map(({ context }) => context.config)];
    if (configs.some((config) => config.globalSetup)) this.#channel.emit({ type: 'global-setup' });
    const { Parent } = require('../forks/parent.js');
    const parent = new Parent(this.#channel);
    for (;;) {
      const plan = await this.#channel.nextPlan(parent.reap);
      if (plan.task === 'stop') break;
      if (plan.fork && !parent.tryToFork(plan)) continue;
      // They are the global set-up's, which must outlast the fork.
      if (plan.fork) for (const event of ['beforeExit', 'exit']) process.removeAllListeners(event);
      const testFile = this.#inProject(path.join(this.#channel.root, plan.files[0]));
      // Results go to a runner that no reporter listens to.
      const own = new runner.constructor(globalConfig, runner._context);
      const isReusable = !testFile || (await this.#run(plan, testFile, own, options));
      if (plan.fork) this.#endFork();
      this.#channel.emit({ type: 'done', reusable: isReusable && (await state.isUnchanged()) });
    }
    if (!configs.some((config) => config.globalTeardown)) natives.exit(0);
    runner.constructor.prototype.runTests = async () => {};
  }

  /** @param {string} file */
  #inProject(file) {
    const all = this.#files.filter((known) => known.path === file);
    const names = all.map(({ context: { config } }, at) => projectOf(config) ?? `#${at + 1}`);
    if (all.length > 1) this.#channel.emit({ type: 'projects', names });
    return all[Math.max(0, names.indexOf(String(this.#channel.brief.project)))];
  }

  #endFork() {
    this.#channel.emit({ type: 'done', reusable: true });
    natives.exit(0);
  }

  /** Jest's report and its teardown of the sandbox take longer than a small test, and nobody needs them. */
  async #endForkIfIdle() {
    // With no thread to do it, optimising the functions that the parent made hot would hold the end up.
    setFlagsFromString('--no-opt');
    await new Promise((resolve) => natives.setImmediate(resolve));
    if (process.getActiveResourcesInfo().every((resource) => resource === 'Timeout')) this.#endFork();
  }

  /**
   * @param {import('../protocol.js').Plan} plan
   * @param {TestFile} testFile
   * @param {any} runner
   * @param {unknown[]} options
   */
  async #run(plan, testFile, runner, [watcher, ...rest]) {
    const [file] = plan.files;
    const isJasmine2 = /jest-jasmine2/.test(testFile.context.config.testRunner) && process.env.JEST_CIRCUS !== '1';
    /** @type {any} */
    let circusState;
    let isHeard = false;
    const tree = isJasmine2 ? specs.treeOf(() => file) : circus.treeOf(file, testFile.path, () => circusState);
    const trial = new Trial(this.#channel, plan, tree);
    this.#onEnvironment = (environment) => {
      const realm = environment.global;
      const mayEndEarly = plan.fork && isJestsOwn(environment);
      const usersHandler = environment.handleTestEvent?.bind(environment);
      environment.handleTestEvent = (/** @type {any} */ event, /** @type {any} */ state) => {
        [circusState, isHeard] = [state, true];
        if (event.name === 'run_start') keepSnapshots(realm);
        circus.onEvent(trial, realm, event, state);
        if (mayEndEarly && ['run_finish', 'teardown'].includes(event.name)) return this.#endForkIfIdle();
        return usersHandler?.(event, state);
      };
      if (isJasmine2) followJasmine2(realm, trial, () => (isHeard = true));
      keepTimers(environment, () => trial.install(realm));
      if (plan.setting.linger) trial.watchUnhandledErrors({ isOnlyAfter: true });
      trial.loadFile(file);
    };
    const onFailure = async (/** @type {unknown} */ _file, /** @type {unknown} */ error) => {
      isHeard = true;
      if (!trial.isOver) trial.failToLoad(file, error);
    };
    // Up to Jest 27, the options come after callbacks for a file's start, its result and its failure.
    const callbacks = rest.length > 1 ? [async () => {}, async () => {}, onFailure] : [];
    runner.on?.('test-file-failure', (/** @type {unknown[]} */ [failed, error]) => onFailure(failed, error));
    // A memory limit makes some versions use workers even with `--runInBand`.
    await runner.runTests([testFile], watcher, ...callbacks, { serial: true });
    await trial.linger();
    const isReusable = await trial.uninstall();
    if (!isHeard) {
      throw new Error(
        "flakerad's hooks did not load: they need Jest's own runner, with circus or jasmine2. Use flakehunter.",
      );
    }
    return isReusable;
  }
}

/**
 * @param {import('../protocol.js').Brief} brief
 * @returns the sequencer's class
 */
function start(brief) {
  if (brief.shortcuts.includes('sandbox-cache')) cacheSandboxCode();
  loadControls();
  const channel = new Channel(brief);
  confine(channel);
  return class Sequencer {
    /** @param {TestFile[]} files */
    sort(files) {
      if (files.length > 0) new Session(channel, files).takeOver();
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
      // A failed test hides whether these would have failed the run too.
      const { collectCoverage, coverageThreshold } = outcome.globalConfig;
      if (collectCoverage && coverageThreshold) beginPart("Jest's check of coverage");
      return outcome;
    };
    return { __esModule: true, ...loaded, runCLI };
  };
}

/** @param {any} result Jest's TestResult */
function reportFile({ testFilePath: file, testExecError, testResults, displayName }) {
  const project = projectOf({ displayName });
  if (testExecError) reportFailure({ titles: [], file, error: testExecError, isOutsideTest: true });
  for (const { status, ancestorTitles, title, failureMessages } of testResults) {
    if (status === 'failed')
      reportFailure({ titles: [...ancestorTitles, title], project, file, error: { stack: failureMessages[0] } });
  }
}

module.exports = { observe, start };
