// The worker's side of its folder: plans come in as files, records go out as JSON lines.
'use strict';
const {
  existsSync,
  fstatSync,
  openSync,
  readFileSync,
  readSync,
  realpathSync,
  unlinkSync,
  writeFileSync,
} = require('node:fs');
const { threadId } = require('node:worker_threads');
const natives = require('./natives.js');

/** @import { Brief, Event, Plan, Record } from './protocol.js' */

const POLL_MS = 1;
const { parse, stringify } = JSON;
const realm = { process: process.pid, thread: threadId };

/** @param {string} signal */
function take(signal) {
  const isThere = existsSync(signal);
  if (isThere) unlinkSync(signal);
  return isThere;
}

class Channel {
  #records;
  /** `fs.writeSync` looks this up on each call, and mock-fs replaces it. */
  #write = natives.binding('fs').writeString;

  /** @param {Brief} brief */
  constructor(brief) {
    this.brief = brief;
    this.#records = openSync(brief.records, 'a+');
    this.root = realpathSync(brief.root);
  }

  /** @returns {Plan} */
  currentPlan() {
    return parse(readFileSync(this.brief.plan, 'utf8'));
  }

  /**
   * Waits without letting the runner's own work go on.
   * @param {number} [listener] a template's process id
   * @param {() => void} [onIdle]
   */
  blockForPlan(listener, onIdle) {
    for (; !take(this.brief.signal + (listener ?? '')); onIdle?.()) natives.block(POLL_MS);
    return this.currentPlan();
  }

  /** @param {() => void} [onIdle] */
  async nextPlan(onIdle) {
    for (; !take(this.brief.signal); onIdle?.()) await new Promise((resolve) => natives.setTimeout(resolve, POLL_MS));
    return this.currentPlan();
  }

  /** Leaves the current plan to another process of the worker. */
  putPlanBack() {
    writeFileSync(this.brief.signal, '');
  }

  get hasPlanWaiting() {
    return existsSync(this.brief.signal);
  }

  /** Whether the plan has been given up. Taking the signal away shows that this thread still responds. */
  takeAbandonment() {
    return take(this.brief.abandon);
  }

  /**
   * For a process that leaves a plan to another. To Rust, a plan that is done with nothing loaded has no tests.
   * @returns {() => boolean} whether a hook has taken a plan up since this call
   */
  watchForTaker() {
    const from = fstatSync(this.#records).size;
    return () => {
      const since = Buffer.alloc(fstatSync(this.#records).size - from);
      readSync(this.#records, since, 0, since.length, from);
      return ['loaded', 'unforkable', 'done'].some((type) => since.includes(`"event":{"type":"${type}"`));
    };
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

module.exports = { Channel, lineOf, realm };
