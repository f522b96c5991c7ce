// The target's timers, immediates and operations that are still pending when it ends.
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
/** jsdom's animation frames are an interval of 60 Hz. */
const FRAME_MS = 17;
/** A transition takes two or three to begin. */
const MOST_FRAMES = 6;

/** @param {FollowedTimer | undefined} timer */
const isFrame = (timer) => timer?.kind === 'repeating' && timer.ms <= FRAME_MS && !timer.isGone;
/** @param {Call} call */
const isImmediate = (call) => call.site?.source === 'immediate';

class Leftovers {
  /** @type {Map<Call, FollowedTimer | undefined>} */
  #pending = new Map();
  /** @type {Map<Call, Call>} for what was pending as the test ended and what that went on to start, the first of them */
  #origins = new Map();
  /** @type {Call | undefined} the origin of the work whose callback is running */
  #running;
  /** @type {Map<FollowedTimer | Call, () => void> | undefined} */
  #held;
  /** Frames are let through, until one sets an immediate. */
  #isDrawing = false;
  #isInFrame = false;
  /** One has. Nothing may overtake that immediate. */
  #holdsAll = false;
  /** @type {Call | undefined} the origin of the work that ended last */
  latest;

  /**
   * @param {Call} call
   * @param {FollowedTimer} [timer]
   */
  add(call, timer) {
    if (this.#running && !this.#origins.has(call)) this.#origins.set(call, this.#running);
    if (this.#isDrawing && isImmediate(call) && this.#isInFrame) [this.#holdsAll, this.#isDrawing] = [true, false];
    // An `after` hook's own timer must not overtake one that is held.
    if (!this.#origins.has(call) && !isImmediate(call)) this.letGo();
    if (this.#pending.size < MOST_CALLS) this.#pending.set(call, timer);
  }

  /** @param {Call} call */
  drop(call) {
    this.#pending.delete(call);
  }

  /** @param {Call} call */
  end(call) {
    this.#isInFrame = isFrame(this.#pending.get(call));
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
    if (!this.#held || typeof timer.handle === 'number' || !this.#origins.has(timer.call)) return false;
    if (this.#isDrawing && isFrame(timer)) return false;
    if (timer.ms < SHORTEST_HELD_MS && !this.#holdsAll) return false;
    // No frame may overtake it.
    this.#isDrawing = false;
    const ifStillSet = () => void (this.#pending.has(timer.call) && !timer.isGone && fire(timer));
    this.#held.set(timer, AsyncResource.bind(ifStillSet));
    return true;
  }

  /**
   * @param {Call} call of an immediate that is due
   * @param {() => void} run
   */
  holdsImmediate(call, run) {
    if (!this.#held || !this.#holdsAll) return false;
    this.#held.set(
      call,
      AsyncResource.bind(() => void (this.#pending.has(call) && run())),
    );
    return true;
  }

  /**
   * For a teardown that comes at another process's word, so in any turn of the loop. It is to come between a frame and
   * the immediate that the frame sets or, with no frame pending, as few turns after the test as it can.
   */
  async timeTeardown() {
    const hasFrame = () => [...this.#pending.values()].some(isFrame);
    if (!this.#held || !hasFrame()) return this.#slowTurns();
    for (const timer of this.#pending.values()) if (timer && isFrame(timer)) this.#held.delete(timer);
    this.#isDrawing = this.#held.size === 0;
    for (let frames = 0; frames < MOST_FRAMES && this.#isDrawing && hasFrame(); frames++)
      await new Promise((resolve) => natives.setTimeout(resolve, FRAME_MS));
    this.#isDrawing = false;
  }

  /** On a slow thread, each answer of the other process is there by the next turn. */
  #slowTurns() {
    if (!this.#held || ![...this.#pending.keys()].some(isImmediate)) return;
    natives.block(FRAME_MS);
    natives.setImmediate(() => this.#slowTurns());
  }

  letGo() {
    if (!this.#held) return;
    for (const fire of this.#held.values()) natives.setTimeout(fire);
    this.#held = undefined;
  }
}

module.exports = { Leftovers };
