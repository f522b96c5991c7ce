// A Vitest worker. Its state's `current` is set to the file before it loads, then to each suite and test as they run.
'use strict';
const vm = require('node:vm');
const { Channel } = require('../channel.js');
const { Trial } = require('../trial.js');

/** @typedef {any} Task a file, a suite or a test */

const STATE = '__vitest_worker__';
/** Set when the project's configuration decides which unhandled errors matter. */
const OWN_ERROR_RULE = 'FLAKERAD_OWN_ERROR_RULE';
const CERTIFICATES = 'NODE_EXTRA_CA_CERTS';
const DEFERRED_CERTIFICATES = 'FLAKERAD_EXTRA_CA_CERTS';

/**
 * @param {string} from
 * @param {string} to
 */
function moveVariable(from, to) {
  if (process.env[from] === undefined) return;
  process.env[to] = process.env[from];
  delete process.env[from];
}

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
 * @param {typeof globalThis} realm
 * @returns {(task: Task) => void}
 */
function follower(channel, realm) {
  const plan = channel.currentPlan();
  const [file] = plan.files;
  /** @type {Trial<Task>} */
  const trial = new Trial(channel, plan, {
    children: (task) => task.tasks,
    setChildren,
    title: (task) => task.name,
    file: () => file,
    isSkipped: (test) => test.mode === 'skip' || test.mode === 'todo',
    isConcurrent: (task) => !task.tasks && Boolean(task.concurrent),
  });
  /** @type {'new' | 'loading' | 'running'} */
  let stage = 'new';
  /** @type {Set<Task>} */
  const running = new Set();

  /** @param {Task} task */
  function arrange(task) {
    if (task.result?.state === 'fail') return trial.failToLoad(file, task.result.errors?.[0]);
    setChildren(task, trial.arrange(task.tasks));
    if (task.tasks.length === 0) task.mode = 'skip';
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
    if (stage === 'new' && task) {
      stage = 'loading';
      trial.install(realm);
      if (!process.env[OWN_ERROR_RULE]) trial.watchUnhandledErrors();
      delete process.env[OWN_ERROR_RULE];
      trial.loadFile(file);
    } else if (stage === 'loading' && task) {
      stage = 'running';
      arrange(task);
    } else if (task?.type === 'test') {
      running.add(task);
      trial.begin(task, task.timeout);
    } else if (!task && trial.order.target) {
      // The tests under a failed beforeAll are only marked skipped.
      const error = suiteError(trial.order.target);
      trial.end(trial.order.target, error ? 'failed' : 'skipped', error);
    }
  };
}

/** @param {{ folder: string, root: string }} worker */
function start(worker) {
  const { defineProperty } = Object;
  Object.defineProperty = (object, key, descriptor) => {
    if (key === STATE && descriptor.value) {
      Object.defineProperty = defineProperty;
      moveVariable(DEFERRED_CERTIFICATES, CERTIFICATES);
      // A child that the test starts must not inherit the preload.
      process.env.NODE_OPTIONS = process.env.NODE_OPTIONS?.replace(/^--require ".*?preload\.cjs" ?/, '') ?? '';
      const context = /** @type {vm.Context} */ (object);
      const realm = vm.isContext(context) ? vm.runInContext('globalThis', context) : object;
      const onTask = follower(new Channel(worker), realm);
      /** @type {Task} */
      let current;
      defineProperty(descriptor.value, 'current', {
        enumerable: true,
        get: () => current,
        set: (task) => onTask((current = task)),
      });
    }
    return defineProperty(object, key, descriptor);
  };
}

module.exports = { CERTIFICATES, DEFERRED_CERTIFICATES, OWN_ERROR_RULE, moveVariable, start };
