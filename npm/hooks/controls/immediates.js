// Follows the project's immediates: for a timeline, for a prompt timer to wait for, and as work that a test may leave.
'use strict';
const timers = require('node:timers');

/**
 * @param {typeof globalThis} realm
 * @param {import('../trial.js').Tools} tools
 * @param {import('./pace.js').Pace} pace
 */
function installImmediates(realm, { calls, patches }, pace) {
  /** @type {WeakMap<object, import('../calls.js').Call>} */
  const followed = new WeakMap();
  for (const owner of [realm, timers]) {
    patches.wrap(owner, 'setImmediate', (proceed, args) => {
      const [callback] = args;
      const isWanted = typeof callback === 'function' && !calls.neighbour && calls.moments.hasRoomFor('immediate');
      const call = isWanted && calls.observe('immediate', 'setImmediate');
      if (!call) return proceed();
      calls.moments.begin(call);
      pace.prompt?.onImmediate();
      /** @type {(this: unknown, ...rest: unknown[]) => void} */
      const noted = function (...rest) {
        const run = () => {
          calls.moments.end(call);
          pace.leftovers.end(call);
          Reflect.apply(callback, this, rest);
        };
        if (!pace.leftovers.holdsImmediate(call, run)) run();
      };
      const handle = proceed(args.with(0, noted));
      followed.set(Object(handle), call);
      if (calls.isInTarget) pace.leftovers.add(call);
      return handle;
    });
    patches.wrap(owner, 'clearImmediate', (proceed, [handle]) => {
      const call = followed.get(handle);
      if (call) pace.leftovers.drop(call);
      return proceed();
    });
  }
}

module.exports = { installImmediates };
