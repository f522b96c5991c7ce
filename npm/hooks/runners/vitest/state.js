// Follows the state of a Vitest worker. Its `filepath` is set before a file loads, and `current` as each task runs.
'use strict';
const vm = require('node:vm');

/**
 * @typedef {any} Task a file, a suite or a test
 *
 * @typedef {object} Follower
 * @property {(filepath: string) => void} [onLoad]
 * @property {(file: Task) => void} [onCollected]
 * @property {(task: Task | undefined) => void} [onTask]
 * @property {(file: Task) => void} onFinished
 */

const STATE = '__vitest_worker__';

/**
 * @param {any} state
 * @param {string} key
 * @param {(value: any) => void} onSet
 */
function watch(state, key, onSet) {
  let current = state[key];
  const set = (/** @type {unknown} */ value) => onSet((current = value));
  Reflect.defineProperty(state, key, { configurable: true, enumerable: true, get: () => current, set });
}

/**
 * @param {(realm: typeof globalThis, stopWatching: () => void) => Follower} createFollower
 */
function followWorker(createFollower) {
  const { defineProperty } = Object;
  /** @type {Follower | undefined} */
  let follower;
  /** @type {Task | undefined} the file that is running */
  let file;

  /** @param {Task | undefined} task */
  function onCurrent(task) {
    follower?.onTask?.(task);
    // A file is also current as it begins to load. In Vitest 1, nothing is between two top-level suites.
    if (!file && task?.filepath && (task.collectDuration !== undefined || task.result)) {
      file = task;
      follower?.onCollected?.(file);
    } else if (file && !task && file.result?.state !== 'run') {
      follower?.onFinished(file);
      file = undefined;
    }
  }

  Object.defineProperty = (object, key, descriptor) => {
    if (key === STATE && descriptor.value) {
      const context = /** @type {any} */ (object);
      const realm = vm.isContext(context) ? vm.runInContext('globalThis', context) : context;
      follower ??= createFollower(realm, () => (Object.defineProperty = defineProperty));
      watch(descriptor.value, 'filepath', (filepath) => filepath && follower?.onLoad?.(filepath));
      watch(descriptor.value, 'current', onCurrent);
    }
    return defineProperty(object, key, descriptor);
  };
}

module.exports = { STATE, followWorker };
