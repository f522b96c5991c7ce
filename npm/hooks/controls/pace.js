// Decides when the project's timers fire and its async operations start, and keeps a record of both.
'use strict';
const { AsyncResource } = require('node:async_hooks');
const natives = require('../natives.js');
const { Prompt } = require('./prompt.js');

/** @import { Call, Calls } from '../calls.js' */
/** @import { Leak, Plan, TestId, Timer, Trace } from '../protocol.js' */

const MOST_RECORDED = 500;
const PATIENCE_MS = 1000;

class Pace {
  #pace;
  #calls;
  /** @type {Timer[]} */
  #timers = [];
  /** @type {Set<string>} */
  #operations = new Set();
  /** @type {Set<Call>} */
  #pending = new Set();
  /** @type {Set<TestId>} */
  #unsettled = new Set();
  /** @type {Map<TestId, Call>} */
  #leaks = new Map();
  /** @type {Set<() => void>} */
  #held = new Set();

  /**
   * @param {Plan} plan
   * @param {Calls} calls
   */
  constructor({ setting: { pace }, variation }, calls) {
    this.#pace = pace;
    this.#calls = calls;
    const isPrompt = pace?.mode === 'prompt' || pace?.mode === 'early' || variation?.type === 'rest-prompt';
    this.prompt = isPrompt ? new Prompt(pace?.mode === 'early' ? 1 : 0) : undefined;
  }

  /**
   * Follows a real timer, whose callback must call `due`.
   * @param {Call} call
   * @param {number} ms
   * @param {boolean} repeats
   */
  timer(call, ms, repeats) {
    const { prompt } = this;
    const record = { call: call.id, ms, fired: false };
    if (!call.neighbour && this.#timers.length < MOST_RECORDED) this.#timers.push(record);
    this.#pending.add(call);
    let slot = prompt?.reserve(ms);
    const clear = () => {
      this.#pending.delete(call);
      if (slot) prompt?.cancel(slot);
    };
    const restart = () => {
      clear();
      this.#pending.add(call);
      slot = prompt?.reserve(ms);
    };
    /** @param {() => void} callback */
    const fire = (callback) => {
      const pace = this.#pace;
      if (pace?.mode === 'stall' && pace.call === call.id && !record.fired) natives.block(pace.ms);
      record.fired = true;
      this.#settle(call);
      if (repeats) restart();
      callback();
    };
    /** @param {() => void} callback */
    const due = (callback) => {
      const bound = () => fire(callback);
      if (slot) prompt?.ripen(slot, AsyncResource.bind(bound));
      else bound();
    };
    return { due, clear, restart };
  }

  /**
   * Runs `start` now or later. It throws only when it was run now.
   * @param {Call} call
   * @param {(done: () => void) => void} start
   * @param {{ onLateError?: (error: unknown) => void, patienceMs?: number }} [options]
   */
  operation(call, start, { onLateError, patienceMs = PATIENCE_MS } = {}) {
    if (!call.neighbour && this.#operations.size < MOST_RECORDED) this.#operations.add(call.id);
    this.#pending.add(call);
    let isNow = true;
    const attempt = (done = () => {}) => {
      const settle = () => {
        this.#settle(call);
        done();
      };
      try {
        start(settle);
      } catch (error) {
        // Delaying a call that is refused at once would only make its error asynchronous.
        this.#operations.delete(call.id);
        settle();
        if (isNow || !onLateError) throw error;
        onLateError(error);
      }
    };
    const delayMs = this.#delayOf(call);
    const inContext = delayMs > 0 || this.prompt ? AsyncResource.bind(attempt) : attempt;
    const begin = () => (this.prompt ? this.prompt.enqueue(inContext, patienceMs) : inContext());
    if (delayMs > 0) this.#hold(begin, delayMs);
    else begin();
    isNow = false;
  }

  /** @param {Call} call */
  #delayOf(call) {
    const pace = this.#pace;
    if (pace?.mode === 'late') return pace.call === call.id ? pace.ms : 0;
    return pace?.mode === 'late-neighbours' && call.neighbour ? pace.ms : 0;
  }

  /**
   * @param {() => void} begin
   * @param {number} ms
   */
  #hold(begin, ms) {
    const slot = this.prompt?.reserve(ms);
    const letGo = () => {
      natives.clearTimeout(timer);
      if (this.#held.delete(letGo)) begin();
    };
    const timer = natives.setTimeout(() => (slot ? this.prompt?.ripen(slot, letGo) : letGo()), ms);
    this.#held.add(letGo);
  }

  /** @param {Call} call */
  #settle(call) {
    const wasPending = this.#pending.delete(call);
    if (wasPending && call.neighbour && this.#calls.isInTarget) this.#leaks.set(call.neighbour, call);
  }

  /** @param {TestId} test */
  onEnd(test) {
    if ([...this.#pending].some((call) => call.neighbour === test)) this.#unsettled.add(test);
  }

  release() {
    this.#pace = undefined;
    this.prompt?.release();
    for (const letGo of this.#held) letGo();
  }

  /** @returns {Partial<Trace>} */
  trace() {
    /** @type {Leak[]} */
    const leaks = [...this.#leaks].map(([test, call]) => ({ test, site: this.#calls.describe(call.site, true) }));
    return { timers: this.#timers, operations: [...this.#operations], unsettled: [...this.#unsettled], leaks };
  }
}

module.exports = { Pace };
