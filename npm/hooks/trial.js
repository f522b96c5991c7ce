// One run under one plan. A runner's hook calls this as files load and tests begin and end.
'use strict';
const { syncBuiltinESMExports } = require('node:module');
const { Abandonment } = require('./abandon.js');
const { Aftermath } = require('./aftermath.js');
const { Anchor } = require('./anchor.js');
const { Calls } = require('./calls.js');
const { state: forks } = require('./forks/relay.js');
const { installGuard } = require('./guard.js');
const { Loading } = require('./loading.js');
const { markChildren } = require('./mark.js');
const { Moments } = require('./moments.js');
const natives = require('./natives.js');
const { Order } = require('./order.js');
const { Patches } = require('./patches.js');
const { useMapsOf } = require('./source-position.js');
const { describeThrown, whyNotTheTests } = require('./thrown.js');
const { Turns } = require('./turns.js');
const { onUnhandledError } = require('./unhandled.js');

/** @import { Channel } from './channel.js' */
/** @import { Plan, TestId, Trace } from './protocol.js' */
/** @typedef {'passed' | 'failed' | 'skipped'} Status */

/**
 * @typedef {object} Control
 * @property {(file: string) => void} [onFile]
 * @property {() => void} [onDraw] the template drew from `Math.random` here
 * @property {() => void} [onArranged] the files have loaded, and no hook has run
 * @property {(test: TestId) => void} [onBegin]
 * @property {(test: TestId) => void} [onEnd]
 * @property {(test: TestId) => void} [onTurn] in a round, this test is the target now: forget the last one's trace
 * @property {Tools['touch']} [onTouch]
 * @property {() => void} [onResult] the target has ended
 * @property {import('./controls/leftovers.js').Leftovers} [leftovers]
 * @property {() => void} [release] the target is over: let go of whatever is held back
 * @property {() => Promise<boolean>} [settle] waits for what must not reach another trial, and says if it has ended
 * @property {() => Partial<Trace>} [trace]
 *
 * @typedef {object} Tools what a control is installed with
 * @property {Channel} channel
 * @property {Calls} calls
 * @property {Anchor} anchor
 * @property {import('./controls/touches.js').Listener} touch tells the controls, before it happens
 * @property {string} [realmName] of a thread or a process that the test started
 * @property {import('./shift/guard.js').ShiftGuard} [shiftGuard] under a shifted date
 * @property {import('./controls/fast-clock.js').FastClock} [fastClock] under a slowdown, where there is one
 * @property {boolean} [hasBrowser] a slowdown is then the page's
 * @property {Patches} patches undone when the trial ends
 *
 * @typedef {(realm: typeof globalThis, plan: Plan, tools: Tools) => Control | undefined} Install
 */

/**
 * Not at the top, since every process of a suite that `ci` runs loads the hooks, and needs no control.
 * @returns {{ install: Install }[]}
 */
const loadControls = () => [
  require('./shift/guard.js'),
  require('./controls/speed.js'),
  require('./controls/file-times.js'),
  require('./controls/zone.js'),
  require('./controls/random.js'),
  require('./controls/time.js'),
  require('./controls/realms.js'),
  require('./controls/effects.js'),
  require('./controls/meeting.js'),
  require('./controls/timing/control.js'),
];

let isConfined = false;

/**
 * Before any of the project's code runs in this thread, its global set-up included.
 * @param {Channel} channel
 */
function confine(channel) {
  if (isConfined) return;
  isConfined = true;
  forks.relay.undo();
  installGuard(channel);
  markChildren(channel.brief);
  require('./controls/sqlite.js').noticeDatabases();
  require('./twisters.js').openTwisters();
}

/** How long timers and handles that the tests left may keep their process alive. */
const LINGER_MS = 100;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** @template {object} Node */
class Trial {
  #channel;
  #calls;
  #patches = new Patches();
  /** @type {Control[]} */
  #controls = [];
  /** @type {Install | undefined} */
  #pageControl;
  #loading;
  #abandonment;
  #tree;
  /** @type {typeof globalThis | undefined} */
  #realm;
  /** @type {import('./forks/template.js').Template | undefined} */
  template;
  #beganAt = 0;
  #endedAt = 0;
  /** @type {TestId | undefined} the target, for as long as an unhandled error is its failure */
  #answerable;
  /** @type {Aftermath | undefined} */
  #aftermath;
  /** @type {Turns<Node> | undefined} in a round */
  #turns;
  /** Whether the target has its result, or is to get none. */
  isOver = false;

  /**
   * @param {Channel} channel
   * @param {Plan} plan
   * @param {import('./order.js').Tree<Node>} tree
   */
  constructor(channel, plan, tree) {
    this.#channel = channel;
    this.#calls = new Calls(channel.root, { emit: (event) => channel.emit(event) });
    this.plan = plan;
    this.#tree = tree;
    this.#loading = new Loading(channel.root);
    this.order = new Order(plan, tree, this.#loading.untidy);
    this.#abandonment = new Abandonment(channel, tree, () => {
      this.isOver = true;
      this.order.skipAllBut(this.#abandonment.running);
      this.#release();
    });
    if (!plan.template) return;
    const { Template } = require('./forks/template.js');
    this.template = new Template(channel, plan, (next, outlets) => this.#adopt(next, outlets));
    this.#calls.onCall = this.template.onCall;
  }

  /**
   * @param {typeof globalThis} realm the global object that the tests will see
   * @param {{ restoresDate?: boolean, pageControl?: Install }} [quirks]
   */
  install(realm, { restoresDate, pageControl } = {}) {
    this.#pageControl = pageControl;
    confine(this.#channel);
    this.#realm = realm;
    useMapsOf(realm);
    const RealDate = realm.Date;
    if (this.template?.isLoading) this.template.install(realm, (plan, patches) => this.#control(plan, patches));
    else this.#control(this.plan, this.#patches);
    if (restoresDate) require('./controls/clock.js').keepDate(realm, RealDate);
    syncBuiltinESMExports();
    this.#channel.emit({ type: 'loaded' });
  }

  /**
   * @param {Plan} plan
   * @param {Patches} patches
   */
  #control(plan, patches) {
    const realm = /** @type {typeof globalThis} */ (this.#realm);
    /** @type {Tools['touch']} */
    const touch = (touched) => this.#controls.forEach((control) => control.onTouch?.(touched));
    const hasBrowser = Boolean(this.#pageControl);
    const tools = { channel: this.#channel, calls: this.#calls, patches, anchor: new Anchor(), touch, hasBrowser };
    const installs = [...loadControls().map(({ install }) => install), this.#pageControl];
    this.#controls = installs.flatMap((install) => install?.(realm, plan, tools) ?? []);
  }

  /**
   * Goes on, in a fork of a template, as if it had loaded under `plan`.
   * @param {Plan} plan
   * @param {import('./forks/outlets.js').Outlets | undefined} outlets none before the controls are installed
   */
  #adopt(plan, outlets) {
    this.plan = plan;
    this.order = new Order(plan, this.#tree, this.#loading.untidy);
    Object.assign(this.#calls, { onCall: undefined, moments: new Moments() });
    if (!outlets) return;
    outlets.rewire(() => this.#control(plan, this.#patches));
    this.#channel.emit({ type: 'loaded' });
    const files = this.template?.files ?? [];
    for (const { file, draws } of files) {
      if (file) for (const control of this.#controls) control.onFile?.(file);
      for (let count = 0; count < draws; count++) for (const control of this.#controls) control.onDraw?.();
    }
    const file = files.at(-1)?.file;
    if (file) this.#channel.emit({ type: 'loading', file });
  }

  /** @param {{ isOnlyAfter?: boolean }} [options] for a runner that fails the running test itself */
  watchUnhandledErrors({ isOnlyAfter } = {}) {
    onUnhandledError(this.#patches, (error) => {
      const test = this.#answerable;
      if (this.#aftermath?.takes(error) || !test || isOnlyAfter) return;
      this.#channel.emit({ type: 'unhandled', test, error: describeThrown(error, this.#channel.root) });
    });
  }

  /** @param {string} file */
  loadFile(file) {
    this.#channel.emit({ type: 'loading', file });
    if (this.template?.isLoading) this.template.files.push({ file, draws: 0 });
    this.#loading.begin(file);
    this.#calls.resetAllowance();
    for (const control of this.#controls) control.onFile?.(file);
  }

  /**
   * @param {string} file
   * @param {unknown} error
   */
  failToLoad(file, error) {
    this.#channel.emit({ type: 'unloadable', file, error: describeThrown(error, this.#channel.root) });
  }

  /**
   * Takes the collected nodes, and returns those to run.
   * @param {Node[]} nodes
   * @param {string[]} [titles] of the tests around them
   */
  arrange(nodes, titles) {
    this.#loading.end();
    if (!this.isOver) this.template?.hold('the hooks');
    for (const control of this.#controls) control.onArranged?.();
    this.#abandonment.check();
    const tests = this.order.name(nodes, titles);
    const listed = this.plan.task === 'run' && !this.plan.lists ? [] : tests.map((test) => this.order.listed(test));
    this.#channel.emit({ type: 'listed', tests: listed });
    if (this.plan.round) this.#turns ??= new Turns(this.#calls);
    return this.order.select(nodes);
  }

  /**
   * Before the test's `beforeEach` hooks.
   * @param {Node} test
   * @param {number | undefined} timeoutMs the runner's limit for it
   */
  begin(test, timeoutMs) {
    const id = this.order.idOf(test);
    if (!id || this.isOver) return;
    this.#abandonment.running.set(test, timeoutMs);
    this.#channel.emit({ type: 'begin', test: id, timeoutMs: Number.isFinite(timeoutMs) ? timeoutMs || null : null });
    if (this.#calls.isInTarget) return;
    if (this.#turns) for (const control of this.#controls) control.onTurn?.(id);
    const isTarget = Boolean(this.#turns?.begin(test)) || test === this.order.target;
    this.#calls.isInTarget = isTarget;
    this.#answerable = isTarget ? id : undefined;
    this.#calls.neighbour = isTarget ? undefined : id;
    this.#calls.resetAllowance();
    for (const control of this.#controls) control.onBegin?.(id);
    this.#beganAt = natives.now();
  }

  /**
   * After the test's `afterEach` hooks.
   * @param {Node} test
   * @param {Status} status
   * @param {unknown} [error]
   */
  end(test, status, error) {
    this.#abandonment.running.delete(test);
    this.#abandonment.isWindingDown ||= this.isOver || test === this.order.target;
    const id = this.order.idOf(test);
    if (!id || this.isOver) return;
    this.#endedAt = natives.now();
    if (test === this.order.target) return this.#report(id, status, error);
    if (this.#turns) return this.#endTurn(this.#turns, test, id, status, error);
    // The next test may have begun.
    if (this.#calls.neighbour === id) this.#calls.neighbour = undefined;
    for (const control of this.#controls) control.onEnd?.(id);
  }

  /**
   * Of tests that run at once, the first has the trace of them all.
   * @param {Turns<Node>} turns
   * @param {Node} test
   * @param {TestId} id
   * @param {Status} status
   * @param {unknown} error
   */
  #endTurn(turns, test, id, status, error) {
    if (turns.ended.has(test)) return;
    this.#emitResult(id, status, error, turns.traceOf(this.#trace(false)));
    if (turns.end(test)) for (const control of this.#controls) control.onEnd?.(id);
  }

  /**
   * What the plan makes of a limit for a test or a hook.
   * @param {number} ms
   */
  limit(ms) {
    return ms > 0 && ms < LONGEST_TIMER_MS
      ? Math.min(ms * (this.plan.setting.timeoutFactor ?? 1), LONGEST_TIMER_MS)
      : ms;
  }

  /** The tests that are to get a result, and have none yet. */
  get awaited() {
    const { target, chosen } = this.order;
    return this.#turns ? chosen.filter((test) => !this.#turns?.ended.has(test)) : target ? [target] : [];
  }

  /**
   * @param {boolean} locate
   * @returns {Trace}
   */
  #trace(locate) {
    const parts = this.#controls.map((control) => control.trace?.());
    const timers = parts.flatMap((part) => part?.timers ?? []);
    return Object.assign(this.#calls.trace(locate), ...parts, { timers });
  }

  /**
   * @param {TestId} test
   * @param {Status} status
   * @param {unknown} error
   * @param {Trace} trace
   */
  #emitResult(test, status, error, trace) {
    const durationMs = this.#calls.isInTarget ? this.#endedAt - this.#beganAt : 0;
    const reason = status === 'failed' ? whyNotTheTests(error) : undefined;
    if (reason) this.#channel.emit({ type: 'void', test, reason });
    const thrown = status === 'failed' ? describeThrown(error, this.#channel.root) : null;
    this.#channel.emit({ type: 'result', test, skipped: status === 'skipped', error: thrown, durationMs, trace });
  }

  /**
   * @param {TestId} test
   * @param {Status} status
   * @param {unknown} error
   */
  #report(test, status, error) {
    const failed = status === 'failed';
    this.isOver = true;
    this.#emitResult(test, status, error, this.#trace(failed || this.plan.probe));
    for (const control of this.#controls) control.onResult?.();
    const { linger } = this.plan.setting;
    const leftovers = this.#controls.find((control) => control.leftovers)?.leftovers;
    if (leftovers && !failed) {
      leftovers.outlive(Boolean(linger));
      this.#aftermath = new Aftermath(test, leftovers, this.#calls, this.#channel);
    }
    if (this.#isLingering) this.#answerable = undefined;
    // Node reports a rejection only once the microtasks have drained.
    else natives.setImmediate(() => this.#release());
  }

  get #isLingering() {
    return Boolean(this.#aftermath && this.plan.setting.linger);
  }

  /** Once the file's hooks have run, for a runner that tears the environment down at another process's word. */
  beforeTeardown() {
    return this.#isLingering ? this.#aftermath?.beforeTeardown() : undefined;
  }

  /** Once the runner has torn down: lets the work that the target left finish, if the plan asks for that. */
  async linger() {
    if (!this.#isLingering) return;
    await this.#aftermath?.wait(Number(this.plan.setting.linger));
    this.#release();
  }

  #release() {
    this.#answerable = this.#aftermath = undefined;
    for (const control of this.#controls) control.release?.();
  }

  /** @returns {Promise<boolean>} whether the process may serve another trial */
  async uninstall() {
    const settled = await Promise.all(this.#controls.map((control) => control.settle?.() ?? true));
    this.#abandonment.stop();
    this.#loading.end();
    this.#patches.undo();
    syncBuiltinESMExports();
    return settled.every(Boolean);
  }

  /** Ends a process that serves one trial, after the project's own clean-up and exit listeners. */
  exit() {
    if (this.#isLingering) return void this.linger().then(() => this.exit());
    const child = forks.isStarted ? require('./forks/child.js') : undefined;
    const reusable = Boolean(child?.isFork());
    process.on('exit', () => this.#channel.emit({ type: 'done', reusable }));
    natives.setTimeout(() => natives.exit(0), LINGER_MS).unref();
    if (reusable) child?.endSoon();
  }
}

module.exports = { Trial, confine, loadControls };
