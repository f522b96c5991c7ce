// Follows a DOM library's animation frames. jsdom runs all that are waiting from one timer, and happy-dom each from an immediate.
'use strict';
const { Lane } = require('./lane.js');
const { adopt, followedOf, withTimeoutOf } = require('./timers.js');

/**
 * @param {typeof globalThis} realm
 * @param {import('../trial.js').Tools} tools
 * @param {import('./pace.js').Pace} pace
 */
function installFrames(realm, { calls, patches }, pace) {
  /** @type {Map<unknown, import('../calls.js').Call>} the neighbours' frames that are waiting, by handle */
  const waiting = new Map();
  const observe = () => calls.observe('timer', 'requestAnimationFrame');
  const lane = new Lane();
  /** @type {Set<unknown>} by handle, since a frame may be cancelled while it is kept back */
  const cancelled = new Set();

  patches.wrap(realm, 'requestAnimationFrame', (proceed, args) => {
    let [callback] = args;
    const left = typeof callback === 'function' && calls.neighbour ? observe() : undefined;
    const isOwn = typeof callback === 'function' && !calls.neighbour && calls.moments.hasRoomFor('frame');
    const own = isOwn && calls.observe('frame', 'requestAnimationFrame');
    // One of the target's frames may be late by itself, as in a browser.
    const arrive = own && pace.expect(own, lane);
    /** @type {(this: unknown, time: number) => unknown} */
    function draw(time) {
      if (arrive) return arrive(() => (cancelled.size > 0 && cancelled.delete(handle)) || callback.call(this, time));
      if (left && waiting.delete(handle)) pace.settle(left);
      return callback.call(this, time);
    }
    const [handle, timeout] = withTimeoutOf(() => (left || own ? proceed([draw]) : proceed()));
    // Under Jest, jsdom sets its timer outside the sandbox.
    const call = timeout && !followedOf(timeout) && observe();
    if (call) adopt(pace, call, timeout, timeout._repeat ? 'repeating' : 'once');
    if (!left) return handle;
    // The target's frames may come from the same timer, so only the neighbour's own can be disarmed.
    const timer = followedOf(timeout);
    if (timer) timer.disarm = () => {};
    waiting.set(handle, left);
    pace.pending.set(left, { disarm: () => (callback = () => {}) });
    return handle;
  });

  patches.wrap(realm, 'cancelAnimationFrame', (proceed, [handle]) => {
    if (!lane.isClear) cancelled.add(handle);
    const left = waiting.get(handle);
    if (left && waiting.delete(handle)) pace.pending.delete(left);
    return proceed();
  });
}

module.exports = { installFrames };
