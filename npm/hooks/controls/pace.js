// Decides when the project's timers fire and its async operations start, and keeps a record of both.
'use strict';
const { AsyncResource } = require('node:async_hooks');
const { MOST_CALLS } = require('../moments.js');
const natives = require('../natives.js');
const { keyOf } = require('../order.js');
const { Contexts } = require('./contexts.js');
const { delaysOf } = require('./delays.js');
const { Leftovers } = require('./leftovers.js');
const { OwnServers } = require('./own-servers.js');
const { Prompt } = require('./prompt.js');

/** @import { Call } from '../calls.js' */
/** @import { Delay, DelayKind, Leak, Plan, TestId, Timer, Trace } from '../protocol.js' */
/** @import { FollowedTimer } from './followed-timer.js' */

const PATIENCE_MS = 1000;
/** A server may answer only once the test has gone on. */
const NETWORK_PATIENCE_MS = 250;
/** Long enough for a neighbour that does not wait for an operation to end before it starts. */
const LEAK_DELAY_MS = 25;

class Pace {
  /** @type {Map<string, number>} by kind and call */
  #delays = new Map();
  #round;
  #neighboursLateMs;
  #disarmsLeaks;
  #calls;
  #contexts;
  #ownServers;
  /** @type {Timer[]} */
  #timers = [];
  /** @type {Map<Call, { isGone?: boolean, disarm: () => void }>} the neighbours' only */
  pending = new Map();
  /** @type {Set<TestId>} */
  #unsettled = new Set();
  /** @type {Map<TestId, Call>} */
  #leaks = new Map();
  /** @type {Set<() => void>} */
  #held = new Set();
  leftovers = new Leftovers();
  timerCount = 0;
  /** Whether the pace may name a timer, so that each needs its exact id. */
  awaitsTimer = false;
  /** @type {((ms: number) => FollowedTimer['onFire']) | undefined} */
  onTimerSet;

  /**
   * @param {Plan} plan
   * @param {import('../trial.js').Tools} tools
   */
  constructor({ setting: { pace }, variation, round }, { calls, patches }) {
    const { isPrompt, delays } = delaysOf(pace);
    this.#calls = calls;
    this.#round = round ?? [];
    this.#follow(delays);
    this.#disarmsLeaks = variation?.type === 'without-leaks';
    this.#neighboursLateMs = Math.max(
      pace?.mode === 'late-neighbours' ? pace.ms : 0,
      this.#disarmsLeaks ? LEAK_DELAY_MS : 0,
    );
    this.#contexts = isPrompt ? new Contexts(patches) : undefined;
    this.#ownServers = isPrompt ? new OwnServers(patches) : undefined;
    this.prompt = isPrompt ? new Prompt(pace?.mode === 'early' ? 1 : 0) : undefined;
  }

  /** @param {Delay[]} delays */
  #follow(delays) {
    this.#delays = new Map(delays.map(({ kind, call, ms }) => [`${kind} ${call}`, ms]));
    this.awaitsTimer = delays.some(({ kind }) => kind !== 'late' && kind !== 'split');
  }

  /** @param {TestId} test whose turn in a round it is */
  turnTo(test) {
    this.#timers = [];
    this.#follow(this.#round.find(([id]) => keyOf(id) === keyOf(test))?.[1] ?? []);
  }

  /**
   * Whether a timer could be recorded or changed. Most of a crowd need not be followed at all.
   * @param {Call} call
   */
  wantsTimer(call) {
    return Boolean(this.prompt || call.neighbour) || this.awaitsTimer || this.#timers.length < MOST_CALLS;
  }

  /**
   * Follows a real timer, which must call `due` in place of its callback.
   * @param {FollowedTimer} timer
   * @param {number} ms
   */
  timer(timer, ms) {
    const { call } = timer;
    timer.ms = ms;
    if (!call.neighbour && this.#timers.length < MOST_CALLS) {
      timer.record = { call: call.id, ms, fired: false };
      this.#timers.push(timer.record);
      this.#calls.report({ timers: [timer.record] });
    }
    if (timer.record) this.#calls.moments.begin(call);
    this.timerCount += 1;
    this.restart(timer);
    if (!this.awaitsTimer) return;
    this.#pause(this.delayOf('pause', call));
    const turnMs = this.delayOf('slow-turn', call);
    if (turnMs > 0) void Promise.resolve().then(() => this.#pause(turnMs));
  }

  /** @param {FollowedTimer} timer */
  restart(timer) {
    if (timer.slot) this.prompt?.cancel(timer.slot);
    if (timer.call.neighbour && timer.kind !== 'watchdog') this.pending.set(timer.call, timer);
    if (timer.record && timer.kind !== 'watchdog' && this.#calls.isInTarget) this.leftovers.add(timer.call, timer);
    timer.slot = this.prompt?.reserve(timer.ms, timer);
    timer.onFire = this.onTimerSet?.(timer.ms);
  }

  /** @param {FollowedTimer} timer */
  clear(timer) {
    if (timer.call.neighbour) this.pending.delete(timer.call);
    if (timer.record) this.leftovers.drop(timer.call);
    if (timer.slot) this.prompt?.cancel(timer.slot);
  }

  /**
   * The timer's real time has come. Runs it now or later.
   * @param {FollowedTimer} timer
   */
  due(timer) {
    if (!timer.slot) return void (this.leftovers.holds(timer, this.#fireLate) || this.#fire(timer));
    timer.context ??= this.#contexts?.current(Boolean(this.prompt?.isCrowded));
    this.prompt?.ripen(timer.slot, this.#fireInContext);
  }

  /** @param {FollowedTimer} timer */
  #fireLate = (timer) => this.#fire(timer);

  /** @param {FollowedTimer} timer */
  #fireInContext = (timer) => {
    const { context } = timer;
    timer.context = undefined;
    context?.runInAsyncScope(this.#fire, this, timer);
  };

  /** @param {FollowedTimer} timer */
  #fire(timer) {
    if (this.awaitsTimer && !timer.hasFired) this.#pause(this.delayOf('stall', timer.call));
    timer.hasFired = true;
    timer.onFire?.();
    if (timer.record && !timer.record.fired) {
      timer.record.fired = true;
      this.#calls.report({ timers: [timer.record] });
    }
    if (timer.record || timer.call.neighbour) this.settle(timer.call);
    if (timer.kind === 'repeating') this.restart(timer);
    timer.run();
  }

  /**
   * @param {DelayKind} kind
   * @param {{ id: string }} call
   */
  delayOf(kind, call) {
    return this.#delays.size > 0 ? (this.#delays.get(`${kind} ${call.id}`) ?? 0) : 0;
  }

  /** @param {number} ms */
  #pause(ms) {
    if (ms === 0) return;
    natives.block(ms);
    this.prompt?.advance(ms);
  }

  /** @param {Call} call of a clock */
  afterRead(call) {
    this.#calls.moments.begin(call);
    this.#pause(this.delayOf('pause', call));
  }

  /**
   * Something has come in from outside. Delivers it now or later, but in its lane's order.
   * @param {Call} call
   * @param {import('./lane.js').Lane} lane
   * @param {() => void} deliver
   * @param {DelayKind} [kind]
   */
  arrival(call, lane, deliver, kind = 'late') {
    this.expect(call, lane, kind)(deliver);
  }

  /**
   * The same for a task, which is asked for some time before it comes. A delay counts from now.
   * @param {Call} call
   * @param {import('./lane.js').Lane} lane
   * @param {DelayKind} [kind]
   * @returns {(deliver: () => void) => void} to call when it comes
   */
  expect(call, lane, kind = 'late') {
    const ms = this.delayOf(kind, call);
    this.#calls.moments.begin(call);
    if (ms > 0) this.#hold(lane.hold(), ms);
    return (deliver) => {
      const end = () => {
        this.#calls.moments.end(call);
        deliver();
      };
      lane.pass(lane.isClear ? end : AsyncResource.bind(end));
    };
  }

  /**
   * An operation that blocks the thread, and so is late by a pause.
   * @template T
   * @param {Call} call
   * @param {() => T} run
   */
  blocking(call, run) {
    this.#calls.moments.begin(call);
    this.#pause(this.delayOf('late', call));
    try {
      return run();
    } finally {
      this.#calls.moments.end(call);
    }
  }

  /**
   * An operation that waits for an answer over the network.
   * @param {Call} call
   * @param {(end: () => void) => void} start
   */
  request(call, start) {
    return this.operation(call, start, { patienceMs: NETWORK_PATIENCE_MS, watch: this.#ownServers?.watch });
  }

  /**
   * Runs `start` now or later. An operation that ends before its turn is never started.
   * @param {Call} call
   * @param {(end: () => void) => void} start
   * @param {Omit<import('./prompt.js').Job, 'start'>} [terms] on which a prompt machine waits for its end
   * @returns {() => void} the same `end`, to call when the operation is over
   */
  operation(call, start, terms = { patienceMs: PATIENCE_MS }) {
    this.#calls.moments.begin(call);
    let isOver = false;
    /** @type {(() => void) | undefined} gives up the delay, or the turn */
    let leave;
    const end = () => {
      if (isOver) return;
      isOver = true;
      this.settle(call);
      leave?.();
    };
    const takeTurn = (done = () => {}) => {
      leave = done;
      if (isOver) done();
      else start(end);
    };
    const delayMs = call.neighbour ? this.#neighboursLateMs : this.delayOf('late', call);
    const inContext = delayMs > 0 || this.prompt ? AsyncResource.bind(takeTurn) : takeTurn;
    const begin = () => (this.prompt ? this.prompt.enqueue({ ...terms, start: inContext }) : inContext());
    const cancel = delayMs > 0 ? this.#hold(begin, delayMs) : undefined;
    const afterTheTarget = () => void (this.#held.delete(afterTheTarget) && begin());
    if (call.neighbour) this.pending.set(call, { disarm: () => cancel?.() && this.#held.add(afterTheTarget) });
    else if (this.#calls.isInTarget) this.leftovers.add(call);
    if (cancel) leave = cancel;
    else begin();
    return end;
  }

  /**
   * @param {() => void} begin
   * @param {number} ms
   * @returns {() => boolean} cancels it, and says whether it was still held
   */
  #hold(begin, ms) {
    const slot = this.prompt?.reserve(ms);
    const cancel = () => {
      natives.clearTimeout(timer);
      if (slot) this.prompt?.cancel(slot);
      return this.#held.delete(letGo);
    };
    const letGo = () => void (cancel() && begin());
    const timer = natives.setTimeout(() => (slot ? this.prompt?.ripen(slot, letGo) : letGo()), ms);
    this.#held.add(letGo);
    return cancel;
  }

  /** @param {Call} call */
  settle(call) {
    this.#calls.moments.end(call);
    this.leftovers.end(call);
    if (call.neighbour && this.pending.delete(call) && this.#calls.isInTarget) this.#leaks.set(call.neighbour, call);
  }

  /** @param {TestId} test */
  onEnd(test) {
    for (const [call, work] of this.pending) {
      if (call.neighbour !== test || work.isGone) continue;
      this.#unsettled.add(test);
      if (!this.#disarmsLeaks) continue;
      work.disarm();
      this.#leaks.set(test, call);
    }
  }

  release() {
    this.#delays.clear();
    this.#neighboursLateMs = 0;
    this.prompt?.release();
    for (const letGo of this.#held) letGo();
  }

  /** @returns {Partial<Trace>} */
  trace() {
    /** @type {Leak[]} */
    const leaks = [...this.#leaks].map(([test, call]) => ({ test, site: this.#calls.describe(call.site, true) }));
    const leftovers = this.leftovers.calls.map((call) => call.id);
    return { timers: this.#timers, unsettled: [...this.#unsettled], leaks, leftovers };
  }
}

module.exports = { Pace };
