// A Vitest worker.
'use strict';
const { Channel } = require('../../channel.js');
const { fromRoot } = require('../../stack.js');
const { beginFile, reportFailure } = require('../../suite.js');
const { Trial, loadControls } = require('../../trial.js');
const { STATE, followWorker } = require('./state.js');

/** @typedef {any} Task a file, a suite or a test */

const vitestForks = () => require('./forks.js');

/** Set when the project's configuration decides which unhandled errors matter. */
const OWN_ERROR_RULE = 'FLAKERAD_OWN_ERROR_RULE';

/**
 * @param {Task} suite
 * @param {Task[]} tasks
 */
function setChildren(suite, tasks) {
  suite.tasks = tasks;
  suite.shuffle = false;
  for (const task of tasks) Object.assign(task, { retry: 0, repeats: 0 });
}

/** @type {(task: Task) => unknown} */
const suiteError = (task) =>
  task && (task.result?.errors?.[0] ?? (task.file === task ? undefined : suiteError(task.suite ?? task.file)));

/**
 * @param {() => string} file
 * @returns {import('../../order.js').Tree<Task>}
 */
const treeOf = (file) => ({
  children: (task) => task.tasks,
  setChildren,
  title: (task) => task.name,
  file,
  isSkipped: (test) => test.mode === 'skip' || test.mode === 'todo',
  // A suite's hooks and a test's body are out of reach. But a suite still runs its hooks around a skipped test.
  hasAfterHook: () => true,
  skip: (test) => (test.mode = 'skip'),
  empty: (test) => (test.mode = 'skip'),
  isConcurrent: (task) => !task.tasks && Boolean(task.concurrent),
});

/**
 * @param {Channel} channel
 * @param {import('../../protocol.js').Plan} plan
 * @param {typeof globalThis} realm
 * @returns {import('./state.js').Follower}
 */
function follower(channel, plan, realm) {
  let file = '';
  /** @type {Trial<Task>} */
  let trial;
  let forks = plan.fork;
  /** @type {(() => unknown)[]} */
  const cleanUps = [];
  /** @type {Set<Task>} */
  const running = new Set();

  /** @param {Task} task */
  function arrange(task) {
    if (task.result?.state === 'fail') return trial.failToLoad(file, task.result.errors?.[0]);
    setChildren(task, trial.arrange(task.tasks));
    if (task.tasks.length === 0 && !trial.order.isUntidy(file)) task.mode = 'skip';
  }

  /** @param {string} filepath */
  function load(filepath) {
    if (!file) {
      const own = forks ? vitestForks().planOfFork(channel, plan, realm, Reflect.get(realm, STATE)) : plan;
      forks &&= require('../../forks/child.js').isFork();
      trial = new Trial(
        channel,
        own,
        treeOf(() => file),
      );
      // A limit that the test's own code gives is out of reach.
      const { config } = Reflect.get(realm, STATE);
      for (const key of ['testTimeout', 'hookTimeout']) config[key] = trial.limit(config[key]);
      if (trial.template) trial.template.obstacle = vitestForks().obstacle;
      trial.install(realm, { restoresDate: true });
      if (!process.env[OWN_ERROR_RULE]) trial.watchUnhandledErrors();
      delete process.env[OWN_ERROR_RULE];
    }
    file = fromRoot(channel.root, filepath);
    trial.loadFile(file);
  }

  function endFile() {
    endFinishedTests();
    const { target } = trial.order;
    // The tests under a failed beforeAll are only marked skipped.
    for (const test of trial.awaited) trial.end(test, suiteError(test) ? 'failed' : 'skipped', suiteError(test));
    if (target && plan.setting.linger) require('./linger.js').delayLastWord(channel.brief, () => trial.linger());
    if (forks) void vitestForks().endFork(channel, cleanUps);
    return trial.beforeTeardown();
  }

  function endFinishedTests() {
    for (const test of running) {
      if (test.result?.duration === undefined) continue;
      running.delete(test);
      // Vitest writes a snapshot file anew when some of its tests did not run.
      Reflect.get(realm, Symbol.for('expect-global'))?.getState().snapshotState?._uncheckedKeys?.clear();
      const { state, errors } = test.result;
      trial.end(test, state === 'pass' ? 'passed' : state === 'fail' ? 'failed' : 'skipped', errors?.[0]);
    }
  }

  /** @param {Task | undefined} task */
  function onTask(task) {
    endFinishedTests();
    if (!task || task.tasks) return;
    running.add(task);
    trial.begin(task, task.timeout ?? Reflect.get(realm, STATE).config.testTimeout);
  }

  return {
    onLoad: load,
    onCollected: arrange,
    onTask,
    onFinished: endFile,
    onCleanup: (cleanUp) => cleanUps.push(cleanUp),
    isMute: () => forks,
  };
}

/** @param {import('../../protocol.js').Brief} brief */
function start(brief) {
  loadControls();
  require('./imports.js').followImports();
  if (brief.forkPreload) vitestForks().followRequests();
  followWorker((realm, stopWatching) => {
    const channel = new Channel(brief);
    const plan = channel.currentPlan();
    // Each further file may get a new state.
    if (plan.files.length === 1) stopWatching();
    // A child that the test starts must not inherit the preload.
    process.env.NODE_OPTIONS =
      process.env.NODE_OPTIONS?.replace(`--require ${JSON.stringify(brief.preload)} `, '') ?? '';
    return follower(channel, plan, realm);
  });
}

/**
 * @param {Task} task
 * @param {string[]} titles
 * @param {string} file
 */
function reportFailures(task, titles, file) {
  const error = task.result?.errors?.[0];
  if (task.result?.state === 'fail' && error)
    reportFailure({ titles, project: task.file?.projectName, file, error, isOutsideTest: Boolean(task.tasks) });
  for (const child of task.tasks ?? []) reportFailures(child, [...titles, child.name], file);
}

/** In the workers, since a reporter on the command line would turn off those of the configuration. */
function observe() {
  if (!process.env.VITEST) return;
  /** @type {Map<string, () => void>} */
  const ends = new Map();
  followWorker((realm) => ({
    onLoad: (filepath) => void ends.set(filepath, beginFile(filepath)),
    onFinished(file) {
      reportFailures(file, [], file.filepath);
      if (file.result.state !== 'fail' || !Reflect.get(realm, STATE)?.config.bail) ends.get(file.filepath)?.();
    },
  }));
}

module.exports = { OWN_ERROR_RULE, observe, start };
