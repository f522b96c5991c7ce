// Names the project's calls, so that a later run can be told which one to change.
'use strict';
const { sourcePosition } = require('./source-position.js');
const { fromRoot, projectCaller } = require('./stack.js');

/** @import { CallSite, Source, TestId } from './protocol.js' */
/** @import { Caller } from './stack.js' */

/** Past this many draws or clock reads, each is taken to be from the last site: reading the stack is slow. */
const MOST_STACKS = 2000;

/**
 * A site's id is `what@file#k`, the k-th place in that file to make such a call. It holds no line, so it survives edits.
 * @typedef {{ id: string, source: Source, what: string, caller: Caller, count: number }} Site
 * @typedef {{ site: Site, id: string, neighbour: TestId | undefined }} Call `id` is the site's, a dot and a count.
 */

class Calls {
  #root;
  /** @type {Map<string, Site>} */
  #sites = new Map();
  /** @type {Map<string, number>} */
  #sitesPerFile = new Map();
  /** @type {Map<Source, { stacks: number, caller: Caller }>} */
  #recent = new Map();
  /** @type {Set<Source>} */
  neighbourSources = new Set();
  /** @type {TestId | undefined} the neighbour that is running */
  neighbour;
  isInTarget = false;

  /** @param {string} root */
  constructor(root) {
    this.#root = root;
  }

  /**
   * Notes the call being made, unless it is not the project's.
   * @param {Source} source
   * @param {string} what
   * @param {{ viaNode?: boolean }} [options]
   * @returns {Call | undefined}
   */
  observe(source, what, { viaNode = false } = {}) {
    const caller = this.#caller(source, viaNode);
    return caller && this.at(caller, source, what);
  }

  /**
   * Notes a call on behalf of one made earlier, such as a write to the socket that it opened.
   * @param {Caller} caller
   * @param {Source} source
   * @param {string} what
   * @returns {Call}
   */
  at(caller, source, what) {
    const { neighbour } = this;
    if (neighbour) {
      this.neighbourSources.add(source);
      return { site: { id: '', source, what, caller, count: 1 }, id: '', neighbour };
    }
    const site = this.#site(caller, source, what);
    site.count += 1;
    return { site, id: `${site.id}.${site.count}`, neighbour };
  }

  /**
   * @param {Source} source
   * @param {boolean} viaNode
   */
  #caller(source, viaNode) {
    if (source === 'timer' || source === 'operation') return projectCaller(viaNode);
    const recent = this.#recent.get(source);
    if (recent && recent.stacks >= MOST_STACKS) return recent.caller;
    const caller = projectCaller(viaNode);
    if (caller) this.#recent.set(source, { stacks: (recent?.stacks ?? 0) + 1, caller });
    return caller;
  }

  /**
   * @param {Caller} caller
   * @param {Source} source
   * @param {string} what
   */
  #site(caller, source, what) {
    const key = `${what} ${caller.file ?? caller.library} ${caller.frame.getPosition()}`;
    let site = this.#sites.get(key);
    if (!site) {
      const name = `${what}@${caller.file ? fromRoot(this.#root, caller.file) : caller.library}`;
      const ordinal = (this.#sitesPerFile.get(name) ?? 0) + 1;
      this.#sitesPerFile.set(name, ordinal);
      site = { id: `${name}#${ordinal}`, source, what, caller, count: 0 };
      this.#sites.set(key, site);
    }
    return site;
  }

  /** Gives a test its own allowance of stacks. */
  resetAllowance() {
    this.#recent.clear();
  }

  /** @param {boolean} locate */
  sites(locate) {
    return [...this.#sites.values()].map((site) => this.describe(site, locate));
  }

  /**
   * @param {Site} site
   * @param {boolean} locate source maps are slow to load, so only a run that may be blamed asks for lines
   * @returns {CallSite}
   */
  describe({ id, source, what, caller }, locate) {
    const written = locate && caller.file ? sourcePosition(caller.frame, caller.file) : undefined;
    const position = written ? { file: fromRoot(this.#root, written.file), line: written.line } : null;
    return { id, source, what, position, library: caller.library ?? null };
  }
}

module.exports = { Calls };
