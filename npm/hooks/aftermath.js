// What happens between the target's end and the end of the work that it left pending.
'use strict';
const natives = require('./natives.js');
const { describeThrown } = require('./thrown.js');

const POLL_MS = 5;

class Aftermath {
  #test;
  #leftovers;
  #calls;
  #channel;

  /**
   * @param {import('./protocol.js').TestId} test
   * @param {import('./controls/leftovers.js').Leftovers} leftovers
   * @param {import('./calls.js').Calls} calls
   * @param {import('./channel.js').Channel} channel
   */
  constructor(test, leftovers, calls, channel) {
    this.#test = test;
    this.#leftovers = leftovers;
    this.#calls = calls;
    this.#channel = channel;
  }

  /**
   * Reports an error that nothing caught as the test's, if some of its work has just ended.
   * @param {unknown} thrown
   */
  takes(thrown) {
    const call = this.#leftovers.latest;
    if (!call) return false;
    const site = this.#calls.describe({ ...call.site, caller: call.helperCaller ?? call.site.caller }, true);
    this.#channel.emit({ type: 'outlived', test: this.#test, site, error: describeThrown(thrown, this.#channel.root) });
    return true;
  }

  beforeTeardown() {
    return this.#leftovers.timeTeardown();
  }

  /** @param {number} mostMs */
  async wait(mostMs) {
    this.#leftovers.letGo();
    const deadline = natives.now() + mostMs;
    do await new Promise((resolve) => natives.setTimeout(resolve, POLL_MS));
    while (this.#leftovers.calls.length > 0 && natives.now() < deadline);
  }
}

module.exports = { Aftermath };
