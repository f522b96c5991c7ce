// This thread's clocks, run fast by the addon. `src/process/fast_clock.rs` says how.
'use strict';

/** @import { FastClock as Stretch } from '../protocol.js' */

/** As far ahead as a held clock may be before older data must be guarded from it: see `src/trial/shift.rs`. */
const MOST_LEAD_MS = 120_000;

/** @type {(stretch: Stretch, realMs: number) => number} */
const leadAt = ({ sinceMs, leadMs, factor, mostLeadMs }, realMs) =>
  leadMs + Math.max(Math.min((realMs - sinceMs) * (factor - 1), mostLeadMs - leadMs), 0);

class FastClock {
  /** @type {Stretch[]} each lasts until the next */
  #stretches = [];
  #addon;

  /**
   * @param {Stretch} [shared] that of the realm that started this one
   * @returns {FastClock | undefined} none if this Node cannot load the addon, or keeps its time out of reach
   */
  static start(shared) {
    try {
      return new FastClock(shared);
    } catch {
      return undefined;
    }
  }

  /** @param {Stretch} [shared] */
  constructor(shared) {
    this.#addon = require('../../lib/addon.js').addon;
    this.#follow(shared ?? { sinceMs: this.#addon.realNowMs(), leadMs: 0, factor: 1, mostLeadMs: 0, inheritedMs: 0 });
  }

  /** @param {Stretch} stretch */
  #follow(stretch) {
    const { sinceMs, leadMs, factor, mostLeadMs, inheritedMs } = stretch;
    this.#addon.startFastClock(sinceMs, leadMs, factor, mostLeadMs, inheritedMs);
    this.#stretches.push(stretch);
  }

  get #current() {
    return this.#stretches[this.#stretches.length - 1];
  }

  /**
   * @param {number} factor
   * @param {number} mostLeadMs
   */
  run(factor, mostLeadMs) {
    const sinceMs = this.#addon.realNowMs();
    this.#follow({ ...this.#current, sinceMs, leadMs: leadAt(this.#current, sinceMs), factor, mostLeadMs });
  }

  /** How far ahead of the real clock it is, or was that many real milliseconds ago. */
  lead(agoMs = 0) {
    const realMs = this.#addon.realNowMs() - agoMs;
    return leadAt(this.#stretches.findLast((it) => it.sinceMs <= realMs) ?? this.#stretches[0], realMs);
  }

  get realDate() {
    return this.#addon.realDateMs();
  }

  /** @param {number} ms on this clock, from now */
  realWait(ms) {
    const { factor, mostLeadMs } = this.#current;
    return ms - Math.max(Math.min(ms - ms / factor, mostLeadMs - this.lead()), 0);
  }

  /**
   * For a realm that starts now, and may go on into the test.
   * @param {boolean} isThread it counts its age from the start of this process
   */
  share(isThread) {
    const inheritedMs = isThread ? this.#current.inheritedMs : this.lead();
    return { ...this.#current, mostLeadMs: MOST_LEAD_MS, inheritedMs };
  }
}

module.exports = { FastClock, MOST_LEAD_MS };
