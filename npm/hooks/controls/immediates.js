// Puts the project's immediates, and its messages through a `MessageChannel`, under the pace. React's scheduler runs on
// these. A late one keeps back those after it.
'use strict';
const timers = require('node:timers');
const { MessagePort } = require('node:worker_threads');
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
      const isWanted = typeof callback === 'function' && !calls.neighbour && calls.moments.hasRoomFor('immediate');
      const call = isWanted && calls.observe('immediate', 'setImmediate');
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
}

/**
 * @param {import('../trial.js').Tools} tools
 * @param {import('./pace.js').Pace} pace
 */
function installMessages({ calls, patches, realmName }, pace) {
  // A thread could end with its message still held. Its parent holds those.
  if (realmName) return;
  const lane = new Lane();
  patches.wrap(MessagePort.prototype, 'postMessage', (proceed, args) => {
    const call = !calls.neighbour && calls.moments.hasRoomFor('immediate') && calls.observe('immediate', 'postMessage');
    if (!call) return proceed();
    // What is transferred must leave at once.
    if (args.length > 1) return (lane.flush(), proceed());
    const isLate = !lane.isClear || pace.delayOf('late', call) > 0;
    const message = isLate ? [structuredClone(args[0])] : args;
    return pace.arrival(call, lane, () => proceed(message));
  });
  patches.wrap(MessagePort.prototype, 'close', (proceed) => (lane.flush(), proceed()));
}

module.exports = { installImmediates, installMessages };
