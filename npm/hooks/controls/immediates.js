// Puts the project's immediates, and its messages through a `MessageChannel`, under the pace. React's scheduler runs on
// these. A late one keeps back those after it.
'use strict';
const timers = require('node:timers');
const threads = require('node:worker_threads');
const natives = require('../natives.js');
const { Lane } = require('./lane.js');

/**
 * @param {typeof globalThis} realm
 * @param {import('../trial.js').Tools} tools
 * @param {import('./pace.js').Pace} pace
 */
function installImmediates(realm, { calls, patches }, pace) {
  /** @type {WeakMap<object, import('../calls.js').Call>} */
  const followed = new WeakMap();
  const [lane, cleared] = [new Lane(), new WeakSet()];
  for (const owner of [realm, timers]) {
    patches.wrap(owner, 'setImmediate', (proceed, args) => {
      const [callback] = args;
      const hasRoom = calls.moments.hasRoomFor('immediate');
      const call =
        typeof callback === 'function' && !calls.neighbour && hasRoom && calls.observe('immediate', 'setImmediate');
      // Those that are too many to follow must not overtake a late one.
      if (!hasRoom && !lane.isClear) natives.setImmediate(() => lane.flush());
      if (!call) return proceed();
      const arrive = pace.expect(call, lane);
      pace.prompt?.onImmediate();
      /** @type {(this: unknown, ...rest: unknown[]) => void} */
      const noted = function (...rest) {
        const run = () => {
          if (cleared.has(call)) return;
          pace.leftovers.end(call);
          Reflect.apply(callback, this, rest);
        };
        if (!pace.leftovers.holdsImmediate(call, () => arrive(run))) arrive(run);
      };
      const handle = proceed(args.with(0, noted));
      followed.set(Object(handle), call);
      if (calls.isInTarget) pace.leftovers.add(call);
      return handle;
    });
    patches.wrap(owner, 'clearImmediate', (proceed, [handle]) => {
      const call = followed.get(handle);
      if (call) pace.leftovers.drop(call);
      if (call) cleared.add(call);
      return proceed();
    });
  }
  /** @type {import('../patches.js').Interceptor} */
  const inItsTurn = (proceed) =>
    proceed().then((/** @type {unknown} */ value) => new Promise((resolve) => lane.pass(() => resolve(value))));
  patches.wrap(timers.promises, 'setImmediate', inItsTurn);
  patches.wrap(Object.getPrototypeOf(timers.promises.scheduler), 'yield', inItsTurn);
}

/**
 * @param {typeof globalThis} realm
 * @param {import('../trial.js').Tools} tools
 * @param {import('./pace.js').Pace} pace
 */
function installMessages(realm, { calls, patches, realmName }, pace) {
  // A thread could end with its message still held. Its parent holds those.
  if (realmName) return;
  const lane = new Lane();
  /** @type {import('../patches.js').Interceptor} */
  const afterAll = (proceed) => (lane.flush(), proceed());
  patches.wrap(threads.MessagePort.prototype, 'postMessage', (proceed, args) => {
    // Those that are too many to follow must not overtake a late one.
    if (!calls.moments.hasRoomFor('immediate')) lane.flush();
    const call = !calls.neighbour && calls.moments.hasRoomFor('immediate') && calls.observe('immediate', 'postMessage');
    if (!call) return proceed();
    // What is transferred must leave at once.
    if (args.length > 1) return (lane.flush(), proceed());
    const isLate = !lane.isClear || pace.delayOf('late', call) > 0;
    const message = isLate ? [structuredClone(args[0])] : args;
    return pace.arrival(call, lane, () => proceed(message));
  });
  patches.wrap(threads.MessagePort.prototype, 'close', afterAll);
  // These rely on a message having left by the time that it is posted.
  patches.wrap(threads, 'receiveMessageOnPort', afterAll);
  for (const atomics of new Set([realm.Atomics, Atomics]))
    for (const key of ['wait', 'notify']) patches.wrap(atomics, key, afterAll);
}

module.exports = { installImmediates, installMessages };
