// Keeps a timer's async context while it waits for its turn on a prompt machine.
'use strict';
const { AsyncLocalStorage, AsyncResource, triggerAsyncId } = require('node:async_hooks');

class Contexts {
  #mayDiffer = false;
  /** @type {AsyncResource | undefined} */
  #last;
  #lastSetIn = -1;

  /** @param {import('../patches.js').Patches} patches */
  constructor(patches) {
    for (const method of ['run', 'enterWith']) {
      patches.wrap(AsyncLocalStorage.prototype, method, (proceed) => {
        this.#mayDiffer = true;
        return proceed();
      });
    }
  }

  /**
   * That of the timer whose real time has come. Making one is slow, so those that one callback set in a crowd share it.
   * @param {boolean} isCrowded
   */
  current(isCrowded) {
    const setIn = triggerAsyncId();
    if (!this.#last || !isCrowded || this.#mayDiffer || setIn !== this.#lastSetIn) {
      this.#last = new AsyncResource('Timer');
      this.#lastSetIn = setIn;
    }
    return this.#last;
  }
}

module.exports = { Contexts };
