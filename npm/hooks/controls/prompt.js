// The machine on which nothing is late: operations run one at a time in the order started, timers wait for them and
// fire in due order, and time moves only with timers. No timer fires sooner than it really would.
'use strict';
const natives = require('../natives.js');

/** So that a loop that waits for the clock ends. */
const READS_PER_MS = 1000;

/**
 * @typedef {{ due: number, fire: (() => void) | undefined }} Slot a timer; `fire` is set once its real time has come
 * @typedef {{ start: (done: () => void) => void, patienceMs: number }} Job
 */

class Prompt {
  #time = 0;
  #reads = 0;
  #earlyMs;
  #hasFired = false;
  /** @type {Set<Slot>} in the order set, which breaks ties */
  #slots = new Set();
  /** @type {Job[]} */
  #queue = [];
  #isBusy = false;
  #isStepping = false;
  #isReleased = false;

  /** @param {number} earlyMs how far short of a timer's delay the clock shows when it fires */
  constructor(earlyMs) {
    this.#earlyMs = earlyMs;
  }

  now() {
    if (++this.#reads % READS_PER_MS === 0) this.#time += 1;
    return this.#time - (this.#hasFired ? this.#earlyMs : 0);
  }

  /**
   * @param {number} ms
   * @returns {Slot}
   */
  reserve(ms) {
    const slot = { due: this.#time + ms, fire: undefined };
    this.#slots.add(slot);
    return slot;
  }

  /** @param {Slot} slot */
  cancel(slot) {
    this.#slots.delete(slot);
    this.#wake();
  }

  /**
   * @param {Slot} slot
   * @param {() => void} fire
   */
  ripen(slot, fire) {
    slot.fire = fire;
    this.#wake();
  }

  /**
   * @param {Job['start']} start
   * @param {number} patienceMs an operation may be waiting for one behind it, or for a timer
   */
  enqueue(start, patienceMs) {
    if (this.#isReleased) start(() => {});
    else if (this.#isBusy || this.#queue.length > 0) this.#queue.push({ start, patienceMs });
    else this.#start({ start, patienceMs });
  }

  release() {
    this.#isReleased = true;
    for (const { start } of this.#queue.splice(0)) start(() => {});
    this.#wake();
  }

  /** @param {Job} job */
  #start({ start, patienceMs }) {
    let isOver = false;
    const done = () => {
      if (isOver) return;
      isOver = true;
      natives.clearTimeout(patience);
      this.#isBusy = false;
      this.#wake();
    };
    const patience = natives.setTimeout(done, patienceMs);
    this.#isBusy = true;
    start(done);
  }

  /** Two turns of the loop let what the last step caused, such as the next write, be started first. */
  #wake() {
    if (this.#isStepping) return;
    this.#isStepping = true;
    natives.setImmediate(() => natives.setImmediate(() => this.#step()));
  }

  #step() {
    this.#isStepping = false;
    if (this.#isBusy && !this.#isReleased) return;
    const job = this.#queue.shift();
    if (job) return this.#start(job);
    const slots = [...this.#slots].filter((slot) => slot.fire || !this.#isReleased);
    const next = slots.reduce((first, slot) => (slot.due < first.due ? slot : first), slots[0]);
    if (next?.fire) {
      this.#time = Math.max(this.#time, next.due);
      this.#hasFired = true;
      this.cancel(next);
      next.fire();
    } else if (slots.some((slot) => slot.fire)) {
      // The timer that is due first may be one that does not keep the process alive.
      natives.setTimeout(() => this.#wake(), 1);
    }
  }
}

module.exports = { Prompt };
