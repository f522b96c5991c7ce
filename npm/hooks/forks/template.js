// A trial that loads its files until the first thing that could differ between runs, and is held there to be forked.
'use strict';
const { readFileSync } = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');
const { Patches } = require('../patches.js');
const { loadingLibrary, toPath } = require('../stack.js');
const { isFork, processes } = require('./child.js');
const { AGAIN, Outlets } = require('./outlets.js');
const { Parent } = require('./parent.js');
const { includeRealm } = require('./randomness.js');
const { watchLoading } = require('./watch.js');

/** @import { Plan, Source } from '../protocol.js' */

/** A draw that is made into text at once, as React and brace-expansion make their private names. § is the call. */
const NAME_DRAW = /(['"`]\s*\+\s*|\$\{)Math\.§|§random\(\)\.toString\(36\)/;

/** @param {NodeJS.CallSite} frame */
function drawsName(frame) {
  const line = readFileSync(toPath(String(frame.getFileName())), 'utf8').split('\n')[Number(frame.getLineNumber()) - 1];
  const at = Number(frame.getColumnNumber()) - 1;
  return NAME_DRAW.test(`${line?.slice(Math.max(at - 20, 0), at)}§${line?.slice(at, at + 30)}`);
}

class Template {
  #channel;
  #plan;
  #adopt;
  #watching;
  /** @type {Outlets | undefined} */
  #outlets;
  /** @type {{ file?: string, draws: number }[]} how many names were drawn before any file, and as each loaded */
  files = [{ draws: 0 }];
  isLoading = true;

  /**
   * @param {import('../channel.js').Channel} channel
   * @param {Plan} plan
   * @param {(plan: Plan, outlets: Outlets | undefined) => void} adopt called in each fork
   */
  constructor(channel, plan, adopt) {
    this.#channel = channel;
    this.#plan = plan;
    this.#adopt = adopt;
    this.#watching = this.#watch();
  }

  #watch() {
    return watchLoading(this.#channel.root, this.#plan.template?.changed ?? [], (what) => this.hold(what));
  }

  /**
   * @param {typeof globalThis} realm
   * @param {(plan: Plan, patches: Patches) => void} installControls
   */
  install(realm, installControls) {
    this.#watching.undo();
    includeRealm(realm);
    if (realm.process) processes.add(realm.process);
    new Patches().keepSources(realm);
    const patches = new Patches();
    installControls({ ...this.#plan, probe: true, variation: null, setting: { order: { mode: 'alone' } } }, patches);
    this.#outlets = new Outlets(patches);
    this.#watching = this.#watch();
  }

  /**
   * Before a control sees a call. A library may start a stopwatch or draw a name as it loads: neither decides a test.
   * @param {Source} source
   * @param {string} what
   * @param {string | undefined} library
   */
  onCall = (source, what, library) => {
    if (!this.isLoading) return;
    const frame = source === 'stopwatch' || what === 'Math.random' ? loadingLibrary() : undefined;
    if (frame && source === 'stopwatch') return;
    if (frame && drawsName(frame)) return void (this.files[this.files.length - 1].draws += 1);
    const canRepeat = Outlets.areInUse;
    this.hold(library ? `${what} in ${library}` : what);
    if (canRepeat) throw AGAIN;
  };

  /**
   * Returns only in a fork.
   * @param {string} before what the project is about to do
   * @param {string} [obstacle]
   */
  hold(before, obstacle = this.obstacle?.()) {
    if (!this.isLoading) return;
    this.isLoading = false;
    this.#watching.undo();
    syncBuiltinESMExports();
    const [channel, parent] = [this.#channel, new Parent(this.#channel)];
    obstacle ??= parent.obstacle();
    channel.emit({ type: 'held', process: obstacle ? null : process.pid, before });
    if (obstacle) {
      channel.emit({ type: 'unforkable', reason: obstacle });
      channel.emit({ type: 'done', reusable: isFork() });
      parent.exit();
    }
    const wantsFork = (/** @type {Plan} */ { task }) => task !== 'stop';
    const plan = parent.serve({ ...this.#plan, template: null }, { wantsFork, listener: process.pid });
    if (!wantsFork(plan)) parent.exit();
    this.#adopt(plan, this.#outlets);
  }

  /** @type {(() => string | undefined) | undefined} one that only the runner's hook can see */
  obstacle;
}

module.exports = { Template };
