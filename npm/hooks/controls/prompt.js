// The machine on which nothing is late: operations run one at a time in the order started, timers wait for them and
// for immediates and fire in due order, and time moves only with timers. No timer fires sooner than it really would.
'use strict';
const natives = require('../natives.js');
const { Agenda } = require('./agenda.js');

/** So that a loop that waits for the clock ends. */
const READS_PER_MS = 1000;
/** With more timers than this, those that tie fire back to back, as in Node. Turning the loop for each is slow. */
const CROWD = 100;
/** A chain of immediates may be polling for a timer. */
const MOST_YIELDS = 50;

/**
 * @typedef {object} Slot a timer
 * @property {number} due
 * @property {((owner: any) => void) | undefined} fire set once its real time has come
 * @property {{ isGone: boolean, call?: { neighbour: unknown } } | undefined} owner
 * @property {boolean} isOver
 * @property {Started | undefined} serving the request that a server of this process had when it was set
 *
 * @typedef {object} Job an operation
 * @property {(done: () => void) => void} start
 * @property {number} patienceMs it may be waiting for one behind it, or for a timer
 * @property {() => Started['isWithServer']} [watch] for a request, as it starts
 *
 * @typedef {object} Started an operation that is under way
 * @property {() => boolean} isWithServer a server of this process has yet to answer it
 * @property {boolean} isInTheWay of an operation or a timer of that server's
 */

class Prompt {
  #time = 0;
  #pausedUntil = -1;
  #reads = 0;
  #earlyMs;
  #hasFired = false;
  /** @type {Agenda<Slot>} slots that are over stay until they come first */
  #agenda = new Agenda();
  #reserved = 0;
  #ripe = 0;
  /** @type {Job[]} */
  #queue = [];
  #isPolling = false;
  /** @type {Started | undefined} */
  #current;
  /** @type {Set<Started>} requests that make way for their server's work, until it answers */
  #aside = new Set();
  #isStepping = false;
  #hasNewImmediate = false;
  #yields = 0;
  #isReleased = false;

  /** @param {number} earlyMs how far short of a timer's delay the clock shows when it fires */
  constructor(earlyMs) {
    this.#earlyMs = earlyMs;
  }

  get isCrowded() {
    return this.#reserved > CROWD;
  }

  get #isBusy() {
    return (
      Boolean(this.#current) || (this.#aside.size > 0 && [...this.#aside].some((started) => !started.isWithServer()))
    );
  }

  get #serving() {
    return this.#current?.isWithServer() ? this.#current : undefined;
  }

  now() {
    if (++this.#reads % READS_PER_MS === 0) this.#time += 1;
    return this.#time - (this.#hasFired ? this.#earlyMs : 0);
  }

  /** Immediates take no time, so a timer waits for them. */
  onImmediate() {
    this.#hasNewImmediate = true;
  }

  /** @param {number} ms for which the thread was paused */
  advance(ms) {
    this.#pausedUntil = this.#time += ms;
  }

  /**
   * @param {number} ms
   * @param {Slot['owner']} [owner] given to `fire`. It may go without a call to `cancel`
   * @returns {Slot}
   */
  reserve(ms, owner) {
    const slot = { due: this.#time + ms, fire: undefined, owner, isOver: false, serving: this.#serving };
    this.#reserved += 1;
    if (!this.#isReleased) this.#agenda.add(slot);
    return slot;
  }

  /** @param {Slot} slot */
  cancel(slot) {
    if (slot.isOver) return;
    slot.isOver = true;
    slot.owner = undefined;
    this.#reserved -= 1;
    if (slot.fire) this.#ripe -= 1;
    if (this.#ripe > 0) this.#wake();
  }

  /**
   * @param {Slot} slot
   * @param {NonNullable<Slot['fire']>} fire
   */
  ripen(slot, fire) {
    if (slot.isOver) return;
    if (!slot.fire) this.#ripe += 1;
    if (!slot.fire && this.#isReleased) this.#agenda.add(slot);
    slot.fire = fire;
    if (slot.serving) slot.serving.isInTheWay = true;
    this.#wake();
  }

  /** @param {Job} job */
  enqueue(job) {
    if (this.#isReleased) return job.start(() => {});
    if (!this.#isBusy && this.#queue.length === 0) return this.#start(job);
    this.#queue.push(job);
    const serving = this.#serving;
    if (!serving) return;
    serving.isInTheWay = true;
    this.#wake();
  }

  release() {
    this.#isReleased = true;
    for (const { start } of this.#queue.splice(0)) start(() => {});
    this.#wake();
  }

  /** @param {Job} job */
  #start({ start, patienceMs, watch }) {
    const started = { isWithServer: watch?.() ?? (() => false), isInTheWay: false };
    const done = () => {
      if (this.#current === started) this.#current = undefined;
      else if (!this.#aside.delete(started)) return;
      natives.clearTimeout(patience);
      this.#wake();
    };
    const patience = natives.setTimeout(done, patienceMs);
    this.#current = started;
    start(done);
  }

  /** Two turns of the loop let what the last step caused, such as the next write, be started first. */
  #wake() {
    if (this.#isStepping) return;
    this.#isStepping = true;
    this.#hasNewImmediate = false;
    natives.setImmediate(() => natives.setImmediate(() => this.#step()));
  }

  #step() {
    this.#isStepping = false;
    if (this.#current?.isInTheWay && this.#current.isWithServer()) {
      this.#aside.add(this.#current);
      this.#current = undefined;
    }
    if (this.#isBusy && !this.#isReleased) return;
    const job = this.#queue.shift();
    if (job) return this.#start(job);
    const next = this.#first();
    if (next?.fire && this.#mustYield(next) && ++this.#yields < MOST_YIELDS) {
      this.#wake();
    } else if (next?.fire) {
      this.#yields = 0;
      const { isCrowded } = this;
      this.#wake();
      this.#fire(next);
      // Timers that fell due while the thread was paused all go before any immediate, as in Node.
      if (isCrowded || next.due <= this.#pausedUntil) this.#fireUpTo(Math.max(next.due, this.#pausedUntil));
    } else if (this.#ripe > 0 && !this.#isPolling) {
      // The timer that is due first may be one that does not keep the process alive.
      this.#isPolling = true;
      natives.setTimeout(() => {
        this.#isPolling = false;
        this.#wake();
      }, 1);
    }
  }

  /**
   * A neighbour's timer also waits for the runner's immediates, since a fast machine would be in the next test by then.
   * @param {Slot} slot
   */
  #mustYield({ owner }) {
    if (this.#hasNewImmediate) return true;
    return Boolean(owner?.call?.neighbour) && !this.isCrowded && natives.activeResources().includes('Immediate');
  }

  /** @param {number} due */
  #fireUpTo(due) {
    while (natives.runTicks()) {
      const next = this.#isBusy || this.#queue.length > 0 ? undefined : this.#first();
      if (!next?.fire || next.due > due) return;
      this.#fire(next);
    }
  }

  /** Once released, a timer no longer waits for one whose time has not come. */
  #first() {
    for (let slot = this.#agenda.first; slot; slot = this.#agenda.first) {
      if (slot.owner?.isGone) this.cancel(slot);
      if (!slot.isOver && (slot.fire || !this.#isReleased)) return slot;
      this.#agenda.dropFirst();
    }
    return undefined;
  }

  /** @param {Slot} slot */
  #fire(slot) {
    this.#time = Math.max(this.#time, slot.due);
    this.#hasFired = true;
    const { fire, owner } = slot;
    this.cancel(slot);
    fire?.(owner);
  }
}

module.exports = { Prompt, READS_PER_MS };
