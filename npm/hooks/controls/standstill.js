// The held clock before the first test. Loading takes no time on it, so what is read then is the same in every run.
'use strict';
const natives = require('../natives.js');
const { READS_PER_MS } = require('./prompt.js');

/** A place that reads one time this often, and for this long, is a loop that waits for the clock and reads it slowly. */
const LOOP_READS = 20;
const LOOP_MS = 1000;

class Standstill {
  /** Since the first read. Only timers and very many reads move it. */
  elapsedMs = 0;
  #reads = 0;
  /** @type {Map<object, { count: number, since: number }>} by site, since a timer last moved the clock */
  #readers = new Map();

  /**
   * @param {object} site
   * @returns {boolean} whether it is stuck until the clock runs
   */
  read(site) {
    if (++this.#reads % READS_PER_MS === 0) this.elapsedMs += 1;
    const reader = this.#readers.get(site) ?? { count: 0, since: natives.now() };
    this.#readers.set(site, reader);
    return ++reader.count > LOOP_READS && natives.now() - reader.since > LOOP_MS;
  }

  /** @param {number} elapsedMs at which a timer that is firing was due */
  reach(elapsedMs) {
    if (elapsedMs <= this.elapsedMs) return;
    this.elapsedMs = elapsedMs;
    this.#readers.clear();
  }
}

module.exports = { Standstill };
