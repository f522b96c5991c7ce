// Holds what the project reads from Date and, when the pace is prompt, from performance.now and hrtime.
'use strict';
const natives = require('../natives.js');
const { proxyOf } = require('../patches.js');
const { installDateHeader } = require('./date-header.js');
const { Standstill } = require('./standstill.js');
const { installTemporal } = require('./temporal.js');

/** @import { Call } from '../calls.js' */
/** @import { ClockRead, Plan } from '../protocol.js' */
/** @import { Tools } from '../trial.js' */
/** @import { Pace } from './pace.js' */

const MOST_RECORDED = 200;
/** Pushing reads apart runs the clock ahead, which must stay within an ordinary hiccup. */
const MOST_PUSHES_PER_SITE = 10;
const MOST_PUSHED_MS = 50;
/** About a microsecond, and a power of two so that sums stay exact. */
const STOPWATCH_STEP_MS = 2 ** -10;

class Clock {
  #plan;
  #calls;
  #anchor;
  #pace;
  #prompt;
  /** @type {number | undefined} what to add to the underlying time */
  #offset;
  /** @type {Standstill | undefined} from a read before the first test, until the clock runs */
  #standstill;
  #mayStand;
  #hasStood = false;
  #hasReadInTarget = false;
  #pushedMs = 0;
  /** @type {ClockRead[]} */
  reads = [];
  /** @type {{ value: number, at: number } | undefined} */
  #last;

  /**
   * @param {Plan} plan
   * @param {Tools} tools
   * @param {Pace | undefined} pace
   */
  constructor(plan, { calls, anchor }, pace) {
    this.#plan = plan;
    this.#calls = calls;
    this.#anchor = anchor;
    this.#pace = pace;
    this.#prompt = pace?.prompt;
    const { setting, variation } = plan;
    this.instant = setting.clock === undefined ? undefined : Date.parse(setting.clock);
    const split = variation?.type === 'split' ? variation : undefined;
    this.splitSites = split?.sites ?? [];
    this.splitMs = split?.other.clock && this.instant ? Date.parse(split.other.clock) - this.instant : 0;
    // A prompt machine's time stands anyway, and other realms could not follow one that does.
    this.#mayStand = this.instant !== undefined && !this.#prompt && !anchor.file;
    anchor.onShare = () => this.run();
    if (pace) pace.onTimerSet = (ms) => this.#keepUpWith(ms);
  }

  /** From now on it moves with real time. */
  run() {
    const stood = this.#standstill;
    [this.#mayStand, this.#standstill] = [false, undefined];
    if (stood) this.#offset = this.#anchor.settle(Number(this.instant) + stood.elapsedMs - natives.now());
  }

  /**
   * A timer runs on while the clock stands, and must not seem to fire early.
   * @param {number} ms
   * @returns {(() => void) | undefined} to call as it fires
   */
  #keepUpWith(ms) {
    if (!this.#standstill) return undefined;
    const dueMs = this.#standstill.elapsedMs + ms;
    return () => {
      if (this.#standstill) this.#standstill.reach(dueMs);
      else this.#offset = Math.max(Number(this.#offset), Number(this.instant) + dueMs - natives.now());
    };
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
    if (this.#mayStand) {
      this.#hasStood = true;
      if ((this.#standstill ??= new Standstill()).read(call.site)) this.run();
    }
    const value = this.#relate(this.#flow(isFirstInTarget), call);
    this.#pace?.afterRead(call);
    this.#last = call.neighbour ? undefined : { value, at: natives.now() };
    return value + (this.splitSites.includes(call.site.id) ? this.splitMs : 0);
  }

  /** The next read is a target's first again. */
  forget() {
    [this.reads, this.#hasReadInTarget, this.#pushedMs] = [[], false, 0];
  }

  /** The time, for what is not one of the project's reads. Before the first of those, it is just short of the instant. */
  peek() {
    const isUnread = this.#offset === undefined && !this.#standstill && !this.#anchor.file;
    return isUnread ? Number(this.instant) - 1 : this.#flow(false) + this.#pushedMs;
  }

  /**
   * The first read is the held instant. If that was before the target, the target's is whole seconds after it.
   * @param {boolean} isFirstInTarget
   */
  #flow(isFirstInTarget) {
    if (this.instant === undefined && !this.#prompt) return natives.dateNow();
    if (this.#standstill) return Number(this.instant) + this.#standstill.elapsedMs;
    const time = this.#prompt?.now() ?? natives.now();
    const proposed = (this.instant ?? natives.dateNow()) - time;
    this.#offset ??= this.#prompt ? proposed : this.#anchor.settle(proposed);
    // Other realms could not follow the jump.
    if (isFirstInTarget && this.instant !== undefined && (this.#prompt || !this.#anchor.file)) {
      // However soon the test reads it, the loading took some time.
      const sinceInstant = Math.max(Math.floor(time + this.#offset - this.instant + 0.01), this.#hasStood ? 1 : 0);
      this.#anchor.offset = this.#offset = this.instant + Math.ceil(sinceInstant / 1000) * 1000 - time;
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
    if (!reads?.mode.endsWith('-ms') || !this.#last || neighbour) return value;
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
 * @param {Pace | undefined} pace
 */
function installClock(realm, plan, tools, pace) {
  const { patches } = tools;
  const clock = new Clock(plan, tools, pace);
  if (clock.instant !== undefined) installDateHeader(patches, () => clock.peek());
  const RealDate = realm.Date;
  /** @param {string} what */
  const heldTime = (what) => {
    const time = patches.isActive ? clock.read(what) : undefined;
    return time === undefined ? [] : [time];
  };
  const HeldDate = proxyOf(RealDate, {
    construct: (target, args, subclass) =>
      Reflect.construct(target, args.length > 0 ? args : heldTime('new Date'), subclass),
    apply: (target) => String(Reflect.construct(target, heldTime('Date'))),
  });
  // Jest starts its fake clock from the Date outside the sandbox.
  for (const date of new Set([RealDate, Date]))
    patches.wrap(date, 'now', (proceed) => clock.read('Date.now') ?? proceed());
  patches.set(RealDate.prototype, 'constructor', HeldDate);
  patches.set(realm, 'Date', HeldDate);

  const isHeld = Boolean(plan.setting.clock || plan.setting.reads || pace?.prompt);
  /** @param {string} what */
  const readIfHeld = (what) => {
    const time = clock.read(what);
    return isHeld ? time : undefined;
  };
  installTemporal(realm, patches, readIfHeld);
  patches.wrap(require('node:crypto'), 'randomUUIDv7', (proceed) => {
    const [uuid, time] = [proceed(), readIfHeld('uuidv7.timestamp')];
    const digits = time?.toString(16).padStart(12, '0');
    return digits ? `${digits.slice(0, 8)}-${digits.slice(8)}${uuid.slice(13)}` : uuid;
  });
  return clock;
}

/**
 * For a runner that ends a mock by assigning the Date that it saw before the trial. Others' mocks need a plain property.
 * @param {typeof globalThis} realm
 * @param {DateConstructor} RealDate
 */
function keepDate(realm, RealDate) {
  const HeldDate = realm.Date;
  if (HeldDate === RealDate) return;
  let current = HeldDate;
  Object.defineProperty(realm, 'Date', {
    get: () => current,
    set(date) {
      current = date === RealDate ? HeldDate : date;
    },
  });
}

/**
 * @param {typeof globalThis} realm
 * @param {Tools} tools
 * @param {Pace} pace
 */
function installStopwatches(realm, { calls, patches }, pace) {
  const { prompt } = pace;
  /**
   * @template T
   * @param {any} object
   * @param {string} what
   * @param {(origin: T, elapsedMs: number, args: any[]) => T} advance
   */
  function control(object, what, advance) {
    /** @type {{ real: T, time: number } | undefined} */
    let first;
    let [last, extraMs] = [-Infinity, 0];
    patches.wrap(object, what.slice(what.lastIndexOf('.') + 1), (proceed, args) => {
      const call = calls.observe('stopwatch', what);
      const value = call && prompt ? held(prompt.now(), proceed, args) : proceed();
      if (call) pace.afterRead(call);
      return value;
    });
    /** @type {(now: number, proceed: (args?: any[]) => T, args: any[]) => T} */
    const held = (now, proceed, args) => {
      // On a real machine everything takes some time, so no two reads are equal.
      if (now + extraMs <= last) extraMs = last + STOPWATCH_STEP_MS - now;
      const time = (last = now + extraMs);
      first ??= { real: proceed([]), time };
      return advance(first.real, time - first.time, args);
    };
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

module.exports = { installClock, installStopwatches, keepDate };
