// A Vitest worker. Its state's `current` is set to the file before it loads, then to each suite and test as they run.
'use strict';
const vm = require('node:vm');
const { Channel } = require('../../channel.js');
const { fromRoot } = require('../../stack.js');
const { Trial, loadControls } = require('../../trial.js');

/** @typedef {any} Task a file, a suite or a test */

const STATE = '__vitest_worker__';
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
 * @param {Channel} channel
 * @param {import('../../protocol.js').Plan} plan
 * @param {typeof globalThis} realm
 * @returns {(task: Task) => void}
 */
function follower(channel, plan, realm) {
  let file = '';
  /** @type {Trial<Task>} */
  const trial = new Trial(channel, plan, {
    children: (task) => task.tasks,
    setChildren,
    title: (task) => task.name,
    file: () => file,
    isSkipped: (test) => test.mode === 'skip' || test.mode === 'todo',
    isConcurrent: (task) => !task.tasks && Boolean(task.concurrent),
  });
  /** @type {'idle' | 'loading' | 'running'} */
  let stage = 'idle';
  /** @type {Set<Task>} */
  const running = new Set();

  /** @param {Task} task */
  function arrange(task) {
    if (task.result?.state === 'fail') return trial.failToLoad(file, task.result.errors?.[0]);
    setChildren(task, trial.arrange(task.tasks));
    if (task.tasks.length === 0) task.mode = 'skip';
  }

  /** @param {Task} task */
  function load(task) {
    if (!file) {
      trial.install(realm, { restoresDate: true });
      if (!process.env[OWN_ERROR_RULE]) trial.watchUnhandledErrors();
      delete process.env[OWN_ERROR_RULE];
    }
    file = fromRoot(channel.root, task.filepath);
    trial.loadFile(file);
  }

  function endFile() {
    const { target } = trial.order;
    // The tests under a failed beforeAll are only marked skipped.
    const error = suiteError(target);
    if (target) trial.end(target, error ? 'failed' : 'skipped', error);
  }

  function endFinishedTests() {
    for (const test of running) {
      if (test.result?.duration === undefined) continue;
      running.delete(test);
      const { state, errors } = test.result;
      trial.end(test, state === 'pass' ? 'passed' : state === 'fail' ? 'failed' : 'skipped', errors?.[0]);
    }
  }

  return (task) => {
    endFinishedTests();
    if (!task) {
      stage = 'idle';
      endFile();
    } else if (stage === 'idle') {
      stage = 'loading';
      load(task);
    } else if (stage === 'loading') {
      stage = 'running';
      arrange(task);
    } else if (task.type === 'test') {
      running.add(task);
      trial.begin(task, task.timeout);
    }
  };
}

/** @param {import('../../protocol.js').Brief} brief */
function start(brief) {
  loadControls();
  const { defineProperty } = Object;
  /** @type {((task: Task) => void) | undefined} */
  let onTask;

  /** @param {vm.Context} context */
  function takeOver(context) {
    const channel = new Channel(brief);
    const plan = channel.currentPlan();
    // Each further file may get a new state.
    if (plan.files.length === 1) Object.defineProperty = defineProperty;
    // A child that the test starts must not inherit the preload.
    process.env.NODE_OPTIONS =
      process.env.NODE_OPTIONS?.replace(`--require ${JSON.stringify(brief.preload)} `, '') ?? '';
    return follower(channel, plan, vm.isContext(context) ? vm.runInContext('globalThis', context) : context);
  }

  Object.defineProperty = (object, key, descriptor) => {
    if (key === STATE && descriptor.value) {
      onTask ??= takeOver(/** @type {vm.Context} */ (object));
      /** @type {Task} */
      let current;
      defineProperty(descriptor.value, 'current', {
        configurable: true,
        enumerable: true,
        get: () => current,
        set: (task) => onTask?.((current = task)),
      });
    }
    return defineProperty(object, key, descriptor);
  };
}

module.exports = { OWN_ERROR_RULE, start };
