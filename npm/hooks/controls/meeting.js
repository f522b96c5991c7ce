// Reports what a test touches, and holds it at one touch of a resource while a test in another process has its turn.
// `src/trial/company.rs` has the sequence.
'use strict';
const { existsSync, writeFileSync } = require('node:fs');
const path = require('node:path');
const natives = require('../natives.js');
const { watchSqlite } = require('./sqlite.js');
const { watchFiles, watchNetwork } = require('./touches.js');

/** @import { Meeting, Resource } from '../protocol.js' */
/** @import { Touched } from './touches.js' */

/** Of one test. */
const MOST_TOUCHES = 300;
const MOST_WORDS = 30;
const READ_OF_A_REQUEST = 500;
/** The companion may be waiting for a lock that the target has. */
const LONGEST_HOLD_MS = 5000;
/** Less than a database waits for a lock. */
const LONGEST_COMPANION_HOLD_MS = 2000;

/**
 * @param {Resource} resource
 * @param {Touched} touched
 */
function concerns({ type, name }, { resource, act }) {
  if (type !== 'file' && type !== 'folder') return resource.type === type && resource.name === name;
  const holds = (/** @type {string} */ outer, /** @type {string} */ inner) =>
    outer === inner ||
    (outer === '' && !path.isAbsolute(inner)) ||
    inner.replaceAll('\\', '/').startsWith(`${outer.replaceAll('\\', '/')}/`);
  const folder = name === '.' ? '' : name;
  return (
    resource.type === 'file' && (holds(folder, resource.name) || (act === 'delete' && holds(resource.name, folder)))
  );
}

/**
 * Such as the names of tables and keys.
 * @param {any} request
 */
function wordsOf(request) {
  const text =
    typeof request === 'string'
      ? request
      : Buffer.isBuffer(request)
        ? request.toString('latin1', 0, READ_OF_A_REQUEST)
        : '';
  return [
    ...new Set(
      text
        .slice(0, READ_OF_A_REQUEST)
        .toLowerCase()
        .match(/[a-z_]{3,}/g),
    ),
  ].slice(0, MOST_WORDS);
}

class Side {
  #meeting;
  #steps = 0;
  #isReady = false;
  /** @type {Set<string>} the target's touches since its step */
  #made = new Set();

  /** @param {Meeting} meeting */
  constructor(meeting) {
    this.#meeting = meeting;
  }

  /**
   * Gives one signal, and stops the thread until another comes.
   * @param {string} given
   * @param {string} awaited
   * @param {number} [mostMs]
   */
  #exchange(given, awaited, mostMs = Infinity) {
    const [{ folder }, deadline] = [this.#meeting, natives.now() + mostMs];
    const isThere = (/** @type {string} */ signal) => existsSync(path.join(folder, signal));
    if (isThere('.')) writeFileSync(path.join(folder, given), '');
    while (!isThere(awaited) && isThere('.') && natives.now() < deadline) natives.block(1);
  }

  /** The companion waits for the target here, where none of its runner's timeouts is running. */
  getReady() {
    if (!this.#meeting.isCompanion || this.#isReady) return;
    this.#isReady = true;
    this.#exchange('ready', 'go');
  }

  /** @param {string} [touch] the same for a touch that is made again */
  step(touch = '') {
    const { isCompanion, step, pauseMs } = this.#meeting;
    this.getReady();
    if (++this.#steps < step) return;
    if (isCompanion) return void (this.#steps === step && this.#exchange('held', 'over', LONGEST_COMPANION_HOLD_MS));
    if (pauseMs !== null) return void (this.#steps === step && natives.block(Math.min(pauseMs, LONGEST_HOLD_MS)));
    if (this.#steps === step) this.#exchange('go', 'held', LONGEST_HOLD_MS);
    // A test that tries again is waiting for a lock or a port, which a real companion would soon give up.
    else if (this.#made.has(touch)) this.#exchange('over', 'done', LONGEST_HOLD_MS);
    this.#made.add(touch);
  }
}

/** @type {import('../trial.js').Install} */
function install(realm, { meeting, probe, round, task }, tools) {
  if (round) return undefined;
  if (!meeting && !probe && task !== 'discover') return undefined;
  const { calls, channel } = tools;
  const side = meeting && new Side(meeting);
  Object.assign((realm.process ?? process).env, Object.fromEntries(meeting?.variables ?? []));
  let count = 0;
  /** @param {Touched} touched */
  const onTouch = (touched) => {
    if (meeting && !concerns(meeting.resource, touched)) return;
    const { resource, act, what, caller, request } = touched;
    if (++count <= MOST_TOUCHES) {
      const site = calls.describe({ id: '', source: 'operation', what, caller, count }, task === 'run');
      channel.emit({
        type: 'touch',
        touch: { resource, act, site, words: wordsOf(request) },
        isInTest: Boolean(calls.neighbour),
      });
    }
    side?.step([what, resource.name, caller.frame.getPosition(), request].join());
  };
  // A probe's files are watched already, for its effects.
  for (const watch of [watchNetwork, watchSqlite, ...(probe ? [] : [watchFiles])]) watch(tools, onTouch);
  return {
    onTouch,
    onArranged: () => side?.getReady(),
    onBegin: () => void (task === 'discover' && (count = 0)),
    // What the companion never gives up is still held here.
    onResult: () => void (meeting?.isCompanion && side?.step()),
  };
}

module.exports = { install };
