// Notes when the project's immediates run, so that a timeline can show a timer overtaking one. It changes nothing.
'use strict';
const timers = require('node:timers');

/**
 * @param {typeof globalThis} realm
 * @param {import('../trial.js').Tools} tools
 */
function installImmediates(realm, { calls, patches }) {
  for (const owner of [realm, timers]) {
    patches.wrap(owner, 'setImmediate', (proceed, args) => {
      const [callback] = args;
      const isWanted = typeof callback === 'function' && !calls.neighbour && calls.moments.hasRoomFor('immediate');
      const call = isWanted && calls.observe('immediate', 'setImmediate');
      if (!call) return proceed();
      calls.moments.begin(call);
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
