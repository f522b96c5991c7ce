// Tells when a run has done with the web server and only waits, so that the next can begin. See `src/trial/rests.rs`.
'use strict';
const natives = require('../../natives.js');

const POLL_MS = 20;
/** For the page to act on its last response. */
const SETTLED_MS = 100;

class Rest {
  /** Requests and WebSocket messages, so far. */
  #exchanges = 0;
  #isCountable = true;
  /** @type {number | undefined} the exchanges that came before it */
  #began;
  /** @type {NodeJS.Timeout | undefined} */
  #poll;

  count() {
    this.#exchanges += 1;
  }

  /** For an event stream, whose messages are not seen. */
  loseCount() {
    this.#isCountable = false;
  }

  /**
   * @param {number} exchanges all that an earlier run of the same setting made
   * @param {import('./activity.js').Activity} activity
   * @param {() => void} onBegin
   */
  expect(exchanges, activity, onBegin) {
    if (this.#isCountable && this.#exchanges >= exchanges && activity.idleMs(natives.now()) >= SETTLED_MS) {
      this.#began = this.#exchanges;
      return onBegin();
    }
    this.#poll = natives.setTimeout(() => this.expect(exchanges, activity, onBegin), POLL_MS);
  }

  stop() {
    natives.clearTimeout(this.#poll);
  }

  trace() {
    return {
      exchanges: this.#isCountable ? this.#exchanges : 0,
      hasWoken: this.#exchanges > (this.#began ?? Infinity),
    };
  }
}

module.exports = { Rest };
