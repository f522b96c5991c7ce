// Notes when the project's immediates run, for a timeline, and so that a prompt timer can wait for them.
'use strict';
const timers = require('node:timers');

/**
 * @param {typeof globalThis} realm
 * @param {import('../trial.js').Tools} tools
 * @param {import('./pace.js').Pace} pace
 */
function installImmediates(realm, { calls, patches }, pace) {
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
        calls.moments.end(call);
        Reflect.apply(callback, this, rest);
      };
      return proceed(args.with(0, noted));
    });
  }
}

module.exports = { installImmediates };
