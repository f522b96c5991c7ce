// Names the project's calls, so that a later run can be told which one to change.
'use strict';
const { MOST_CALLS, MOST_READS, Moments } = require('./moments.js');
const natives = require('./natives.js');
const { sourcePosition } = require('./source-position.js');
const { fromRoot, helperCaller, projectCaller, wrapperCaller } = require('./stack.js');

/** @import { CallSite, Event, Moment, Source, TestId, Trace } from './protocol.js' */
/** @import { Caller } from './stack.js' */

/** Past this many draws or clock reads, each is taken to be from the last site: reading the stack is slow. */
const MOST_STACKS = 2000;
/** A helper that this many lines share is not the line to change. */
const MANY_CALLERS = 3;
/**
 * One call can be of two sources: `randomBytes` with a callback is both a draw and an operation.
 * @type {Partial<Record<Source, string>>}
 */
const PREFIXES = { random: 'draw:', 'file-time': 'time:', frame: 'frame:' };

/**
 * A site's id is `what@file#k`, the k-th place in that file to make such a call. It holds no line, so it survives edits.
 * @typedef {{ id: string, source: Source, what: string, caller: Caller, count: number, locate?: Locate, via?: Via }} Site
 * @typedef {{ caller: Caller, all: Set<string> }} Via who called the helper that draws, and all who have
 * @typedef {() => import('./protocol.js').Position | undefined} Locate finds a call that was made elsewhere than its caller
 *
 * @typedef {object} TimerTally
 * @property {TestId | undefined} neighbour whose timers these are
 * @property {number} count
 * @property {Map<string, Call | null>} calls by the source of a callback; null where not only the project uses it
 */

class Call {
  /** @type {Caller | undefined} who called the helper that made it */
  helperCaller;

  /**
   * @param {Site} site
   * @param {number} count
   * @param {TestId | undefined} neighbour
   */
  constructor(site, count, neighbour) {
    this.site = site;
    this.count = count;
    this.neighbour = neighbour;
  }

  /** The site's id, a dot and a count. A neighbour's calls have none. */
  get id() {
    return this.neighbour ? '' : `${this.site.id}.${this.count}`;
  }
}

class Calls {
  #root;
  /** @type {Map<string, Site>} */
  #sites = new Map();
  /** @type {Map<string, number>} */
  #sitesPerFile = new Map();
  /** @type {Map<string, Set<string>>} */
  #callersOfHelpers = new Map();
  /** @type {Map<Source, { stacks: number, caller: Caller }>} */
  #recent = new Map();
  /** @type {TimerTally | undefined} */
  #timers;
  /** @type {Set<Source>} */
  #neighbourSources = new Set();
  /** @type {TestId | undefined} the neighbour that is running */
  neighbour;
  isInTarget = false;
  hasReadClock = false;
  /** @type {((source: Source, what: string, library: string | undefined) => void) | undefined} told before a call is noted */
  onCall;

  #realm;
  #emit;

  /**
   * @param {string} root
   * @param {object} listeners
   * @param {{ name: string, report: (part: Partial<Trace>) => void }} [listeners.realm] for one that the test started
   * @param {(event: Event) => void} [listeners.emit] told at once, since a run may die, or have no target
   */
  constructor(root, { realm, emit }) {
    this.#root = root;
    this.#realm = realm;
    this.#emit = emit;
    this.moments = new Moments(realm && ((moment) => realm.report({ moments: [this.#describeMoment(moment, true)] })));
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
    const call = caller && this.at(caller, source, what);
    if (call && source === 'clock' && call.count <= MOST_READS) call.helperCaller = helperCaller(caller, false);
    if (call && (what === 'child_process.spawnSync' || what === 'import')) call.helperCaller = wrapperCaller(caller);
    return call;
  }

  /**
   * As `observe`, but among very many timers, one is taken to be from the same site as the last with its callback.
   * @param {string} what
   * @param {Function | undefined} callback
   * @param {boolean} isExact
   * @returns {Call | undefined}
   */
  observeTimer(what, callback, isExact) {
    const { neighbour } = this;
    if (!this.#timers || this.#timers.neighbour !== neighbour) this.#timers = { neighbour, count: 0, calls: new Map() };
    const { count, calls } = this.#timers;
    const isMany = !isExact && count >= MOST_CALLS;
    const key = callback && isMany ? natives.sourceOf(callback) : what;
    const like = calls.get(key);
    // Nothing tells the target's later timers apart, but a neighbour's are each waited for.
    if (isMany && like?.site.what === what) return neighbour ? this.#callFrom(like.site) : like;
    const caller = projectCaller(false);
    const call = caller && this.at(caller, 'timer', what);
    if (call) this.#timers.count += 1;
    if (call && !neighbour && count < MOST_CALLS) {
      call.helperCaller = helperCaller(caller, !callback || natives.sourceOf(callback).endsWith('{ [native code] }'));
    }
    if (isMany && like !== null) calls.set(key, call ?? null);
    return call;
  }

  /**
   * Notes a call on behalf of one made earlier, such as a write to the socket that it opened.
   * @param {Caller} caller
   * @param {Source} source
   * @param {string} what
   * @param {{ id: string, locate?: Locate }} [named] for a site in a page, which has its own name
   * @returns {Call}
   */
  at(caller, source, what, named) {
    this.onCall?.(source, what, caller.library);
    this.hasReadClock ||= source === 'clock';
    const { neighbour } = this;
    if (neighbour) {
      if (!this.#neighbourSources.has(source)) this.#emit?.({ type: 'neighbour-source', source });
      this.#neighbourSources.add(source);
      return this.#callFrom({ id: '', source, what, caller, count: 1 });
    }
    if (named && !this.#sites.has(named.id)) this.#sites.set(named.id, { ...named, source, what, caller, count: 0 });
    return this.#callFrom((named && this.#sites.get(named.id)) ?? this.#site(caller, source, what));
  }

  /**
   * @param {Site} site
   * @returns {Call}
   */
  #callFrom(site) {
    const { neighbour } = this;
    if (!neighbour) site.count += 1;
    return new Call(site, site.count, neighbour);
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
    const kind = (PREFIXES[source] ?? '') + what;
    const place = `${kind} ${caller.file ?? caller.library} ${caller.frame.getPosition()}`;
    // Each use of a helper such as `randomInt` is a site. A library's generator has a stream for each site, which must stay.
    const user = source === 'random' && what !== 'random' && caller.file ? wrapperCaller(caller) : undefined;
    const key = user ? `${place} ${user.file} ${user.frame.getPosition()}` : place;
    let site = this.#sites.get(key);
    if (!site) {
      const name = `${this.#realm?.name ?? ''}${kind}@${caller.file ? fromRoot(this.#root, caller.file) : caller.library}`;
      const ordinal = (this.#sitesPerFile.get(name) ?? 0) + 1;
      this.#sitesPerFile.set(name, ordinal);
      site = { id: `${name}#${ordinal}`, source, what, caller, count: 0 };
      if (user) site.via = { caller: user, all: (this.#callersOfHelpers.get(place) ?? new Set()).add(key) };
      if (site.via) this.#callersOfHelpers.set(place, site.via.all);
      this.#sites.set(key, site);
      if (this.#realm) this.report({ sites: [this.describe(site, true)] });
      this.#emit?.({ type: 'site', site: this.describe(site, false) });
    }
    return site;
  }

  /** @param {Partial<Trace>} part sent at once from a realm that the test started, since it has no last word */
  report(part) {
    this.#realm?.report(part);
  }

  /** Begins the names anew, and returns the sites so far. */
  forget() {
    const sites = [...this.#sites.values()].map((site) => this.describe(site, false));
    this.#sites.clear();
    this.#sitesPerFile.clear();
    this.moments = new Moments();
    return sites;
  }

  /** Gives a test its own allowance of stacks. */
  resetAllowance() {
    this.#recent.clear();
    this.#timers = undefined;
  }

  /**
   * @param {boolean} locate
   * @returns {Pick<Trace, 'sites' | 'moments'>}
   */
  trace(locate) {
    return {
      sites: [...this.#sites.values()].map((site) => this.describe(site, locate)),
      moments: this.moments.all.map((moment) => this.#describeMoment(moment, locate)),
    };
  }

  /**
   * @param {import('./moments.js').Moment} moment
   * @param {boolean} locate
   * @returns {Moment}
   */
  #describeMoment({ call, isEnd, atMs }, locate) {
    return { call: call.id, isEnd, atMs, caller: locate && !isEnd ? this.#position(call.helperCaller) : null };
  }

  /** @param {Caller | undefined} caller */
  #position(caller) {
    const written = caller?.file && sourcePosition(caller.frame, caller.file);
    return written ? { file: fromRoot(this.#root, written.file), line: written.line } : null;
  }

  /**
   * @param {Site} site
   * @param {boolean} locate source maps are slow to load, so only a run that may be blamed asks for lines
   * @returns {CallSite}
   */
  describe(site, locate) {
    const { id, source, what, caller, via } = site;
    const blamed = via && via.all.size >= MANY_CALLERS ? via.caller : caller;
    const position = locate ? (site.locate?.() ?? this.#position(blamed)) : null;
    return { id, source, what, position, library: caller.library ?? null };
  }
}

module.exports = { Call, Calls };
