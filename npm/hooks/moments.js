// Keeps when the target's calls were made and when they ended, which is what a race is made of.
'use strict';
const natives = require('./natives.js');

/** @import { Call } from './calls.js' */
/** @import { Source } from './protocol.js' */
/** @typedef {{ call: Call, isEnd: boolean, atMs: number }} Moment */

/** Of each source. A trace lists no later call, so one needs no exact id. */
const MOST_CALLS = 500;
/** Of one site that reads a clock: a renderer's profiler would crowd out the rest. */
const MOST_READS = 100;
/** Of one interval. */
const MOST_ENDS = 20;

class Moments {
  /** @type {Moment[]} */
  all = [];
  /** @type {Map<Source, number>} */
  #counts = new Map();
  /** @type {Map<Call, number>} how often each has ended */
  #ends = new Map();
  #onMoment;

  /** @param {(moment: Moment) => void} [onMoment] */
  constructor(onMoment) {
    this.#onMoment = onMoment;
  }

  /** @param {Source} source */
  hasRoomFor(source) {
    return (this.#counts.get(source) ?? 0) < MOST_CALLS;
  }

  /** @param {Call} call */
  begin(call) {
    const { source } = call.site;
    if (call.neighbour || !this.hasRoomFor(source)) return;
    if ((source === 'clock' || source === 'stopwatch') && call.count > MOST_READS) return;
    this.#counts.set(source, (this.#counts.get(source) ?? 0) + 1);
    this.#ends.set(call, 0);
    this.#add(call, false);
  }

  /** @param {Call} call */
  end(call) {
    const ends = this.#ends.get(call) ?? MOST_ENDS;
    if (ends === MOST_ENDS) return;
    this.#ends.set(call, ends + 1);
    this.#add(call, true);
  }

  /**
   * @param {Call} call
   * @param {boolean} isEnd
   */
  #add(call, isEnd) {
    const moment = { call, isEnd, atMs: natives.now() };
    this.all.push(moment);
    this.#onMoment?.(moment);
  }
}

module.exports = { MOST_CALLS, MOST_READS, Moments };
