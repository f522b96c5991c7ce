// Holds what the project reads from Date and, when the pace is prompt, from performance.now and hrtime.
'use strict';
const natives = require('../natives.js');

/** @import { Call, Calls } from '../calls.js' */
/** @import { ClockRead, Plan } from '../protocol.js' */
/** @import { Tools } from '../trial.js' */
/** @import { Prompt } from './prompt.js' */

const MOST_RECORDED = 200;
/** Pushing reads apart runs the clock ahead, which must stay within an ordinary hiccup. */
const MOST_PUSHES_PER_SITE = 10;
const MOST_PUSHED_MS = 50;

class Clock {
  #plan;
  #calls;
  #prompt;
  /** @type {number | undefined} what to add to the underlying time */
  #offset;
  #hasReadInTarget = false;
  #pushedMs = 0;
  /** @type {ClockRead[]} */
  reads = [];
  /** @type {{ value: number, at: number } | undefined} */
  #last;

  /**
   * @param {Plan} plan
   * @param {Calls} calls
   * @param {Prompt | undefined} prompt
   */
  constructor(plan, calls, prompt) {
    this.#plan = plan;
    this.#calls = calls;
    this.#prompt = prompt;
    const { setting, variation } = plan;
    this.instant = setting.clock === undefined ? undefined : Date.parse(setting.clock);
    const split = variation?.type === 'split' ? variation : undefined;
    this.splitSites = split?.sites ?? [];
    this.splitMs = split?.other.clock && this.instant ? Date.parse(split.other.clock) - this.instant : 0;
  }

  /**
   * @param {string} what
   * @returns {number | undefined} undefined when the caller is not the project
   */
  read(what) {
    // Time spent here is the instrument's, and no part of the gap between two reads.
    const enteredAt = natives.now();
    const call = this.#calls.observe('clock', what);
    if (!call) return undefined;
    const isFirstInTarget = this.#calls.isInTarget && !this.#hasReadInTarget;
    this.#hasReadInTarget ||= isFirstInTarget;
    if (isFirstInTarget) this.#last = undefined;
    if (!call.neighbour && this.reads.length < MOST_RECORDED) {
      this.reads.push({ call: call.id, gapMs: this.#last ? enteredAt - this.#last.at : null });
    }
    const value = this.#relate(this.#flow(isFirstInTarget), call);
    this.#last = call.neighbour ? undefined : { value, at: natives.now() };
    return value + (this.splitSites.includes(call.site.id) ? this.splitMs : 0);
  }

  /**
   * The first read is the held instant. If that was before the target, the target's is whole seconds after it.
   * @param {boolean} isFirstInTarget
   */
  #flow(isFirstInTarget) {
    if (this.instant === undefined && !this.#prompt) return natives.dateNow();
    const time = this.#prompt?.now() ?? natives.now();
    this.#offset ??= (this.instant ?? natives.dateNow()) - time;
    if (isFirstInTarget && this.instant !== undefined) {
      const sinceInstant = Math.floor(time + this.#offset - this.instant + 0.01);
      this.#offset = this.instant + Math.ceil(sinceInstant / 1000) * 1000 - time;
    }
    // The hundredth makes up for rounding in the offset.
    return Math.floor(time + this.#offset + 0.01);
  }

  /**
   * @param {number} flowing
   * @param {Call} call
   */
  #relate(flowing, { id, site, neighbour }) {
    const { reads } = this.#plan.setting;
    const value = flowing + this.#pushedMs;
    if (!reads || !this.#last || neighbour) return value;
    if (reads.mode === 'same-ms' && reads.calls.includes(id)) return this.#last.value;
    if (value > this.#last.value || site.count > MOST_PUSHES_PER_SITE || this.#pushedMs >= MOST_PUSHED_MS) return value;
    this.#pushedMs += this.#last.value + 1 - value;
    return this.#last.value + 1;
  }
}

/**
 * @param {typeof globalThis} realm
 * @param {Plan} plan
 * @param {Tools} tools
 * @param {Prompt | undefined} prompt
 */
function installClock(realm, plan, { calls, patches }, prompt) {
  const clock = new Clock(plan, calls, prompt);
  const RealDate = realm.Date;
  /** @param {string} what */
  const heldTime = (what) => {
    const time = patches.isActive ? clock.read(what) : undefined;
    return time === undefined ? [] : [time];
  };
  const HeldDate = new Proxy(RealDate, {
    construct: (target, args, subclass) =>
      Reflect.construct(target, args.length > 0 ? args : heldTime('new Date'), subclass),
    apply: (target) => String(Reflect.construct(target, heldTime('Date'))),
  });
  // Jest starts its fake clock from the Date outside the sandbox.
  for (const date of new Set([RealDate, Date]))
    patches.wrap(date, 'now', (proceed) => clock.read('Date.now') ?? proceed());
  patches.set(RealDate.prototype, 'constructor', HeldDate);
  patches.set(realm, 'Date', HeldDate);
  return clock.reads;
}

/**
 * @param {typeof globalThis} realm
 * @param {Tools} tools
 * @param {Prompt | undefined} prompt
 */
function installStopwatches(realm, { calls, patches }, prompt) {
  /**
   * @template T
   * @param {any} object
   * @param {string} what
   * @param {(origin: T, elapsedMs: number, args: any[]) => T} advance
   */
  function control(object, what, advance) {
    /** @type {{ real: T, time: number } | undefined} */
    let first;
    patches.wrap(object, what.slice(what.lastIndexOf('.') + 1), (proceed, args) => {
      if (!calls.observe('stopwatch', what) || !prompt) return proceed();
      const time = prompt.now();
      first ??= { real: proceed([]), time };
      return advance(first.real, time - first.time, args);
    });
  }

  /** @type {(origin: number, ms: number) => number} */
  const addMs = (origin, ms) => Math.ceil(origin) + ms;
  /** @type {(origin: bigint, ms: number) => bigint} */
  const addNs = (origin, ms) => origin + BigInt(Math.round(ms * 1e6));
  /** @type {(origin: number[], ms: number, args: any[]) => number[]} */
  const addPair = ([seconds, nanos], ms, [since = [0, 0]]) => {
    const total = nanos - since[1] + Math.round(ms * 1e6);
    return [seconds - since[0] + Math.floor(total / 1e9), ((total % 1e9) + 1e9) % 1e9];
  };
  for (const stopwatch of new Set([realm.performance, performance])) control(stopwatch, 'performance.now', addMs);
  control(realm.process?.hrtime, 'process.hrtime.bigint', addNs);
  control(realm.process, 'process.hrtime', addPair);
}

module.exports = { installClock, installStopwatches };
