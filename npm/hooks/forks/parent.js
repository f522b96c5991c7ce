// Forks this process for a plan, and reports how the fork ended.
'use strict';
const { readFileSync, readdirSync, readlinkSync, realpathSync, statSync } = require('node:fs');
const { becomeChild } = require('./child.js');
const heritage = require('./heritage.js');
const { skipAhead } = require('./randomness.js');
const { state } = require('./relay.js');

/** @import { Channel } from '../channel.js' */
/** @import { Plan } from '../protocol.js' */

/** @type {import('./child.js').Native} */
let native;
const kill = process.kill.bind(process);

/** The ids of this process's children. */
function children() {
  const own = readlinkSync('/proc/self');
  return readdirSync('/proc').flatMap((id) => {
    try {
      return /^\d/.test(id) && /.*\) \S (\d+)/s.exec(readFileSync(`/proc/${id}/stat`, 'latin1'))?.[1] === own
        ? +id
        : [];
    } catch {
      return [];
    }
  });
}

/** @param {number} id a child's */
function end(id) {
  kill(id, 'SIGKILL');
  native.wait(id, true);
}

class Parent {
  #channel;
  /** @type {Set<number>} forks that outlast their plans */
  #templates = new Set();
  /** @type {Set<number>} children that no fork started */
  #spared = new Set();
  #marks = 0;

  /** @param {Channel} channel */
  constructor(channel) {
    this.#channel = channel;
  }

  /** Why this process cannot be forked now. */
  obstacle() {
    if (!state.isStarted) return 'the runner started its own process, with threads';
    try {
      native ??= /** @type {any} */ (require('../../lib/addon.js').addon);
    } catch {
      return "the project's Node cannot load flakerad's binary";
    }
    if (native.hasRequests()) return 'an operation is under way';
    return heritage.obstacle(realpathSync(this.#channel.brief.records));
  }

  /**
   * Ends the plan without running it.
   * @param {string} reason
   */
  #refuse(reason) {
    this.#channel.emit({ type: 'unforkable', reason });
    this.#channel.emit({ type: 'done', reusable: true });
  }

  /**
   * For a process that goes on working between plans. True in the fork.
   * @param {Plan} plan
   */
  tryToFork(plan) {
    const obstacle = this.obstacle();
    if (obstacle) this.#refuse(obstacle);
    return !obstacle && this.#fork(plan);
  }

  /**
   * True in the fork. The parent waits for it, unless it is to be a template.
   * @param {Plan} plan
   */
  #fork(plan) {
    const channel = this.#channel;
    if (this.#haveChildrenStarted()) this.#spared = new Set(children());
    const id = native.fork();
    if (id === 0) {
      const pid = Number(readlinkSync('/proc/self'));
      becomeChild(pid, native);
      heritage.disown((reason) => channel.emit({ type: 'unforkable', reason }));
      channel.emit({ type: 'forked', process: pid });
      return true;
    }
    skipAhead();
    if (plan.template) this.#templates.add(id);
    else this.#report(id, native.wait(id, true));
    return false;
  }

  /** Reports the templates that have ended. */
  reap = () => {
    for (const id of this.#templates) {
      const status = native.wait(id, false);
      if (status !== null && this.#templates.delete(id)) this.#report(id, status);
    }
  };

  /**
   * @param {number} id
   * @param {number | null} status
   */
  #report(id, status) {
    if (this.#haveChildrenStarted()) this.#endOrphans();
    this.#channel.emit({ type: 'ended', process: id, status: status ?? 0 });
  }

  /** Since it was last asked. Looking for them takes time. */
  #haveChildrenStarted() {
    const before = this.#marks;
    this.#marks = statSync(this.#channel.brief.mark, { throwIfNoEntry: false })?.size ?? 0;
    return this.#marks !== before;
  }

  /** What a fork left running has become this process's child, and would meet the next trial. */
  #endOrphans() {
    const orphans = children().filter((id) => !this.#templates.has(id) && !this.#spared.has(id));
    orphans.forEach(end);
    if (orphans.length > 0) this.#endOrphans();
  }

  /**
   * Forks for plan after plan, with the event loop still. Returns the first that this process is to carry out itself.
   * @param {Plan} first
   * @param {object} [options]
   * @param {(plan: Plan) => boolean} [options.wantsFork]
   * @param {number} [options.listener] this process's id, if it is a template
   * @returns {Plan}
   */
  serve(first, { wantsFork = (plan) => plan.fork, listener } = {}) {
    // Nothing runs here between plans, so nothing changes.
    const obstacle = this.obstacle();
    for (let plan = first; ; plan = this.#channel.blockForPlan(listener, this.reap)) {
      if (!wantsFork(plan)) return plan;
      if (obstacle) this.#refuse(obstacle);
      else if (this.#fork(plan)) return plan;
    }
  }

  /** Ends this process, and its templates first. */
  exit() {
    this.#templates.forEach(end);
    return native.exit(0);
  }
}

module.exports = { Parent };
