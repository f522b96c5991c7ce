// The worker's side of its folder: plans come in as files, records go out as JSON lines.
'use strict';
const { existsSync, openSync, readFileSync, realpathSync, unlinkSync } = require('node:fs');
const { threadId } = require('node:worker_threads');
const natives = require('./natives.js');

/** @import { Brief, Event, Plan, Record } from './protocol.js' */

const POLL_MS = 1;
const { parse, stringify } = JSON;
const realm = { process: process.pid, thread: threadId };

class Channel {
  #records;
  #plans = 0;
  /** `fs.writeSync` looks this up on each call, and mock-fs replaces it. */
  #write = natives.binding('fs').writeString;

  /** @param {Brief} brief */
  constructor(brief) {
    this.brief = brief;
    this.#records = openSync(brief.records, 'a');
    this.root = realpathSync(brief.root);
  }

  /** @returns {Plan} */
  currentPlan() {
    return parse(readFileSync(this.brief.plan, 'utf8'));
  }

  /** Waits without letting the runner's own work go on. */
  blockForPlan() {
    while (!this.#takeSignal()) natives.block(POLL_MS);
    return this.currentPlan();
  }

  async nextPlan() {
    while (!this.#takeSignal()) await new Promise((resolve) => natives.setTimeout(resolve, POLL_MS));
    return this.currentPlan();
  }

  /** Whether the plan has been given up. Taking the signal away shows that this thread still responds. */
  takeAbandonment() {
    const isThere = existsSync(this.brief.abandon);
    if (isThere) unlinkSync(this.brief.abandon);
    return isThere;
  }

  #takeSignal() {
    const isThere = existsSync(this.brief.signal + this.#plans);
    if (isThere) this.#plans += 1;
    return isThere;
  }

  /**
   * Synchronous, so that a crash loses nothing.
   * @param {Event} event
   */
  emit(event) {
    this.#write.call(undefined, this.#records, lineOf(event), null, 'utf8', undefined, {});
  }
}

/** @param {Event} event */
function lineOf(event) {
  /** @type {Record} */
  const record = { realm, event };
  return `${stringify(record, wellFormed)}\n`;
}

/**
 * Half of a surrogate pair is not valid JSON to Rust. A suite's own command may start an older Node.
 * @param {string} _key
 * @param {unknown} value
 */
function wellFormed(_key, value) {
  return typeof value === 'string' ? (value.toWellFormed?.() ?? value) : value;
}

module.exports = { Channel, lineOf };
