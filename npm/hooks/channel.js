// The worker's side of its folder: plans come in as files, records go out as JSON lines.
'use strict';
const { existsSync, openSync, readFileSync, realpathSync } = require('node:fs');
const path = require('node:path');
const natives = require('./natives.js');

/** @import { Plan, Record } from './protocol.js' */

const POLL_MS = 1;
const { parse, stringify } = JSON;
/** `fs.writeSync` looks this up on each call, and mock-fs replaces it. */
const { writeString } = /** @type {any} */ (process).binding('fs');

class Channel {
  #folder;
  #records;
  #plans = 0;

  /** @param {{ folder: string, root: string }} worker */
  constructor({ folder, root }) {
    this.#folder = folder;
    this.#records = openSync(path.join(folder, 'records.jsonl'), 'a');
    this.root = realpathSync(root);
  }

  /** @returns {Plan} */
  currentPlan() {
    return parse(readFileSync(path.join(this.#folder, 'plan.json'), 'utf8'));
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

  #takeSignal() {
    const isThere = existsSync(path.join(this.#folder, `go-${this.#plans}`));
    if (isThere) this.#plans += 1;
    return isThere;
  }

  /**
   * Synchronous, so that a crash loses nothing.
   * @param {Record} record
   */
  emit(record) {
    writeString(this.#records, `${stringify(record, wellFormed)}\n`, null, 'utf8', undefined, {});
  }
}

/**
 * Half of a surrogate pair is not valid JSON to Rust.
 * @param {string} _key
 * @param {unknown} value
 */
function wellFormed(_key, value) {
  return typeof value === 'string' ? value.toWellFormed() : value;
}

module.exports = { Channel };
