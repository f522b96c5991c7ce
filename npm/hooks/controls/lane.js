// Keeps the events of one descriptor, socket or child in their order while some of them are late.
'use strict';
const natives = require('../natives.js');
const { around } = require('../patches.js');

class Lane {
  /** @type {{ isHeld?: boolean, action?: () => void }[]} */
  #steps = [];
  #isScheduled = false;

  get isClear() {
    return this.#steps.length === 0;
  }

  /**
   * Keeps back all that comes from now on.
   * @returns {() => void} lets it through
   */
  hold() {
    const step = { isHeld: true };
    this.#steps.push(step);
    return () => {
      step.isHeld = false;
      this.#advance();
    };
  }

  /** @param {() => void} action run now, or when all before it has been */
  pass(action) {
    if (this.isClear) action();
    else this.#steps.push({ action });
  }

  /**
   * Puts what a stream receives in this lane.
   * @param {import('node:stream').Readable | null} stream
   */
  carry(stream) {
    around(stream, 'push', (proceed) => {
      if (this.isClear) return proceed();
      this.pass(() => stream?.destroyed || proceed());
      return true;
    });
  }

  /** Runs all that waits, at once. */
  flush() {
    while (!this.isClear) this.#steps.shift()?.action?.();
  }

  /** One action in a turn of the loop, since Node lets promises settle between two events. */
  #advance() {
    while (!this.#isScheduled && !this.isClear && !this.#steps[0].isHeld) {
      const action = this.#steps.shift()?.action;
      if (!action) continue;
      if (!this.isClear) this.#schedule();
      return action();
    }
  }

  #schedule() {
    this.#isScheduled = true;
    natives.setImmediate(() => {
      this.#isScheduled = false;
      this.#advance();
    });
  }
}

module.exports = { Lane };
