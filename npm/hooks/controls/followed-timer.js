// One of the project's timers, as the pace knows it. A test may have very many, so it is one object and no closure.
'use strict';

/** @type {readonly unknown[]} */
const NO_ARGUMENTS = Object.freeze([]);

class FollowedTimer {
  /** @type {any} the real timer, where there is one */
  handle;
  /** @type {import('../protocol.js').Timer | undefined} */
  record;
  /** @type {import('./prompt.js').Slot | undefined} its place in a prompt machine's order */
  slot;
  /** @type {import('node:async_hooks').AsyncResource | undefined} kept while it waits for that place */
  context;
  /** @type {unknown} what Node called it on */
  receiver;
  /** @type {(() => void) | undefined} tells the clock */
  onFire;
  hasFired = false;

  /**
   * @param {import('../calls.js').Call} call
   * @param {'once' | 'repeating' | 'watchdog'} kind a watchdog only watches other work, so leaving it behind is no leak
   * @param {Function} callback
   * @param {unknown[]} [args]
   */
  constructor(call, kind, callback, args) {
    this.call = call;
    this.kind = kind;
    this.callback = callback;
    this.args = args;
    this.ms = 1;
  }

  /** Node clears its own timers in ways that no hook sees, and newer Node uses a socket's again. */
  get isGone() {
    const { handle } = this;
    if (handle?._idleTimeout === undefined) return false;
    return !handle._onTimeout || (this.kind === 'watchdog' && handle._timerArgs?.[0] !== this);
  }

  disarm() {
    this.callback = () => {};
  }

  run() {
    Reflect.apply(this.callback, this.receiver, this.args ?? NO_ARGUMENTS);
  }
}

module.exports = { FollowedTimer };
