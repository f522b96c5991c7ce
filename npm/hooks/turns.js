// In a round of a sift, each test is the target in turn, and its calls are named as if it ran alone.
'use strict';

/** @import { CallSite, Source, Trace } from './protocol.js' */

/** @template {object} Node */
class Turns {
  #calls;
  /** @type {Node | undefined} */
  #current;
  /** @type {Map<Source, CallSite>} a draw or a clock read from outside any test, which may decide any later one */
  #shared = new Map();
  /** @type {Set<Node>} */
  ended = new Set();

  /** @param {import('./calls.js').Calls} calls */
  constructor(calls) {
    this.#calls = calls;
  }

  /** @param {Node} test */
  begin(test) {
    for (const site of this.#calls.forget()) {
      if (site.source === 'random' || site.source === 'clock') this.#shared.set(site.source, { ...site, id: '' });
    }
    return (this.#current = test);
  }

  /**
   * @param {Trace} trace
   * @returns {Trace}
   */
  traceOf(trace) {
    return { ...trace, sites: [...trace.sites, ...this.#shared.values()] };
  }

  /**
   * Whether it was this test's turn.
   * @param {Node} test
   */
  end(test) {
    this.ended.add(test);
    if (test !== this.#current) return false;
    this.#calls.forget();
    this.#calls.isInTarget = false;
    return true;
  }
}

module.exports = { Turns };
