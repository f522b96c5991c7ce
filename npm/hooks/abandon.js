// Ends a plan that is given up, in such a way that the runner still gets to its `after` hooks.
'use strict';
const natives = require('./natives.js');

/** No round number, since Node keeps timers of one length in one list, and the project's should not share it. */
const POLL_MS = 97;
/** A test gets this long to end by itself. */
const PATIENCE_MS = 499;
/** A hook's timeout is not always to be had, but people choose round ones: these are from 1 s to 10 minutes. */
const ROUND_TIMEOUTS_MS = Array.from({ length: 1199 }, (_, index) => 1000 + 500 * index);

/**
 * A runner stops waiting for a test or a hook when its timeout fires. A new timer leads to all others of its length.
 * @param {number} ms
 */
function fireTimersOf(ms) {
  const entry = /** @type {any} */ (natives.setTimeout(() => {}, ms));
  const timers = [];
  for (let timer = entry._idleNext; timer && timer !== entry; timer = timer._idleNext) timers.push(timer);
  natives.clearTimeout(entry);
  for (const timer of timers) {
    const { _onTimeout: callback, _timerArgs: args = [] } = timer;
    if (typeof callback !== 'function') continue;
    natives.clearTimeout(timer);
    natives.setImmediate(() => Reflect.apply(callback, timer, args));
  }
}

/** @template {object} Node */
class Abandonment {
  /** @type {Map<Node, number | undefined>} each with the runner's limit for it */
  running = new Map();
  /** Whether the runner has gone on to its clean-up by itself. */
  isWindingDown = false;
  #channel;
  #tree;
  #onAbandon;
  #poll;

  /**
   * @param {import('./channel.js').Channel} channel
   * @param {import('./order.js').Tree<Node>} tree
   * @param {() => void} onAbandon
   */
  constructor(channel, tree, onAbandon) {
    this.#channel = channel;
    this.#tree = tree;
    this.#onAbandon = onAbandon;
    this.#poll = natives.setInterval(() => this.check(), POLL_MS).unref();
  }

  check() {
    if (!this.#channel.takeAbandonment()) return;
    this.#onAbandon();
    natives
      .setTimeout(() => {
        if (this.isWindingDown && this.running.size === 0) return;
        if (this.#tree.giveUp) return this.#tree.giveUp();
        for (const ms of this.running.size > 0 ? this.running.values() : ROUND_TIMEOUTS_MS) if (ms) fireTimersOf(ms);
      }, PATIENCE_MS)
      .unref();
  }

  stop() {
    natives.clearTimeout(this.#poll);
  }
}

module.exports = { Abandonment };
