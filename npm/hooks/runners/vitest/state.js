// Follows the state of a Vitest worker. Its `filepath` is set before a file loads, its `rpc` is told of the file's tasks,
// and `current` is set as each test begins and ends.
'use strict';
const vm = require('node:vm');
const { around } = require('../../patches.js');

/**
 * @typedef {any} Task a file, a suite or a test
 *
 * @typedef {object} Follower
 * @property {(filepath: string) => void} [onLoad]
 * @property {(file: Task) => void} [onCollected]
 * @property {(task: Task | undefined) => void} [onTask]
 * @property {(file: Task) => Promise<void> | void} onFinished the worker hears no answer to its report until that is over
 * @property {(cleanUp: () => unknown) => void} [onCleanup] the worker is to run it as it stops
 * @property {() => boolean} [isMute] whether the main process is to hear nothing of the run
 */

const STATE = '__vitest_worker__';
const REPORT = /^(on(?!Cancel)[A-Z]|snapshotSaved)/;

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
  /** @type {Promise<void> | void} */
  let finishing;

  function checkFinished() {
    if (!file?.result || file.result.state === 'run') return;
    const finished = file;
    file = undefined;
    finishing = follower?.onFinished(finished);
  }

  /** @type {ProxyHandler<any>} */
  const listener = {
    get(rpc, method) {
      checkFinished();
      const send = follower?.isMute?.() && REPORT.test(String(method)) ? async () => {} : rpc[method];
      if (finishing && method === 'onTaskUpdate')
        return (/** @type {unknown[]} */ ...args) => Promise.all([send(...args), finishing]).then(([answer]) => answer);
      if (method !== 'onCollected') return send;
      return (/** @type {Task[]} */ files) => {
        [file] = files;
        follower?.onCollected?.(file);
        return send(files);
      };
    },
  };

  Object.defineProperty = (object, key, descriptor) => {
    if (key === STATE && descriptor.value) {
      const context = /** @type {any} */ (object);
      const realm = vm.isContext(context) ? vm.runInContext('globalThis', context) : context;
      follower ??= createFollower(realm, () => (Object.defineProperty = defineProperty));
      watch(descriptor.value, 'filepath', (filepath) => filepath && follower?.onLoad?.(filepath));
      watch(descriptor.value, 'current', (task) => {
        follower?.onTask?.(task);
        checkFinished();
      });
      around(descriptor.value, 'onCleanup', (proceed, [cleanUp]) => {
        follower?.onCleanup?.(cleanUp);
        return proceed();
      });
      descriptor.value.rpc = new Proxy(descriptor.value.rpc, listener);
    }
    return defineProperty(object, key, descriptor);
  };
  // Before Vitest 1, the state is assigned.
  const set = (/** @type {unknown} */ value) => Object.defineProperty(globalThis, STATE, { value, writable: true });
  defineProperty(globalThis, STATE, { set, configurable: true });
}

module.exports = { STATE, followWorker };
