// The target's timers and operations that are still pending when it ends.
'use strict';
const { AsyncResource } = require('node:async_hooks');
const { MOST_CALLS } = require('../moments.js');
const natives = require('../natives.js');

/** @import { Call } from '../calls.js' */
/** @import { FollowedTimer } from './followed-timer.js' */

/** No runner tears down before a shorter timer has fired. */
const SHORTEST_HELD_MS = 10;
/** An `after` hook may be waiting for the timer. */
const LONGEST_HOLD_MS = 250;

class Leftovers {
  /** @type {Map<Call, FollowedTimer | undefined>} */
  #pending = new Map();
  /** @type {Map<Call, Call>} for what was pending as the test ended and what that went on to start, the first of them */
  #origins = new Map();
  /** @type {Call | undefined} the origin of the work whose callback is running */
  #running;
  /** @type {Map<FollowedTimer, () => void> | undefined} */
  #held;
  /** @type {Call | undefined} the origin of the work that ended last */
  latest;

  /**
   * @param {Call} call
   * @param {FollowedTimer} [timer]
   */
  add(call, timer) {
    if (this.#running && !this.#origins.has(call)) this.#origins.set(call, this.#running);
    // An `after` hook's own timer must not overtake one that is held.
    if (!this.#origins.has(call)) this.letGo();
    if (this.#pending.size < MOST_CALLS) this.#pending.set(call, timer);
  }

  /** @param {Call} call */
  drop(call) {
    this.#pending.delete(call);
  }

  /** @param {Call} call */
  end(call) {
    if (!this.#pending.delete(call) || this.#origins.size === 0) return;
    this.latest = this.#running = this.#origins.get(call);
    natives.setImmediate(() => (this.#running = undefined));
  }

  /** A timer that lets the process end is a watchdog, and is not meant to fire. */
  get calls() {
    return [...this.#pending].flatMap(([call, timer]) =>
      timer?.isGone || timer?.handle?.hasRef?.() === false ? [] : [call],
    );
  }

  /** @param {boolean} mayHold whether the teardown, until `letGo`, is taken to be quicker than the timers */
  outlive(mayHold) {
    this.#origins = new Map(this.calls.map((call) => [call, call]));
    if (!mayHold) return;
    this.#held = new Map();
    natives.setTimeout(() => this.letGo(), LONGEST_HOLD_MS).unref();
  }

  /**
   * Whether a timer that is due must wait. A DOM library's own is left alone, since closing its window clears it.
   * @param {FollowedTimer} timer
   * @param {(timer: FollowedTimer) => void} fire
   */
  holds(timer, fire) {
    if (!this.#held || timer.ms < SHORTEST_HELD_MS || typeof timer.handle === 'number') return false;
    if (!this.#origins.has(timer.call)) return false;
    const ifStillSet = () => void (this.#pending.has(timer.call) && !timer.isGone && fire(timer));
    this.#held.set(timer, AsyncResource.bind(ifStillSet));
    return true;
  }

  letGo() {
    if (!this.#held) return;
    for (const fire of this.#held.values()) natives.setTimeout(fire);
    this.#held = undefined;
  }
}

module.exports = { Leftovers };
