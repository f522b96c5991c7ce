// Holds one of Playwright's workers, and plays its parent's part: it hands out the tests, and hears how they went.
'use strict';
const { EventEmitter, once } = require('node:events');
const { createRequire } = require('node:module');
const path = require('node:path');
const { Channel } = require('../../channel.js');
const { pageControl } = require('../../controls/page/control.js');
const { PageGuard } = require('../../controls/page/guard.js');
const natives = require('../../natives.js');
const { around } = require('../../patches.js');
const { addTools } = require('../../stack.js');
const { Trial, confine } = require('../../trial.js');
const { connectToShared } = require('./browsers.js');
const { errorOf } = require('./errors.js');
const { Groups, shiftsOf } = require('./groups.js');
const { Modules } = require('./modules.js');

/** @import { Node } from './stage.js' */

const ERROR_EVENTS = /** @type {const} */ (['uncaughtException', 'unhandledRejection']);
const NO_RECORDING = { video: 'off', screenshot: 'off' };

/** Playwright's side: it listens for messages, and answers by `process.send`. */
class Runner extends EventEmitter {
  #init;
  #calls = 0;
  #ownListeners = ERROR_EVENTS.map((event) => process.listenerCount(event));

  /** @param {{ script: string, init: any }} casting */
  constructor({ script, init }) {
    super();
    const overrides = init.runnerParams.config.configCLIOverrides;
    this.#init = init;
    this.isRecording = (overrides.use?.trace ?? 'off') !== 'off';
    Object.assign(overrides, {
      updateSnapshots: 'none',
      use: { ...overrides.use, ...(!this.isRecording && NO_RECORDING) },
    });
    const send = /** @type {Function} */ (process.send).bind(process);
    process.send = (/** @type {any} */ message) => {
      if (!message.method) return send(message);
      const { id, method, params } = message.params ?? {};
      return this.emit(id ? `answer-${id}` : String(method), params);
    };
    require(script);
  }

  /**
   * Playwright gives a worker up after a failure, but can make a new one in the same process.
   * @param {number} index which of the parallel workers it is
   */
  async renew(index) {
    await this.retire();
    ERROR_EVENTS.forEach((event, at) => {
      for (const stale of process.listeners(/** @type {any} */ (event)).slice(this.#ownListeners[at]))
        process.off(event, stale);
    });
    const runnerParams = { ...this.#init.runnerParams, parallelIndex: index, workerIndex: index };
    process.emit('message', { method: '__init__', params: { ...this.#init, runnerParams } }, undefined);
    this.isActive = true;
    await this.call('_loadIfNeeded');
  }

  /** Tears the worker's fixtures down. */
  async retire() {
    if (this.isActive) await this.call('gracefullyClose');
    this.isActive = false;
  }

  /**
   * @param {string} method
   * @param {object} [params]
   */
  async call(method, params) {
    const id = ++this.#calls;
    const answered = once(this, `answer-${id}`);
    process.emit('message', { method: '__dispatch__', params: { id, method, params } }, undefined);
    await answered;
  }
}

class Session {
  #channel;
  #runner;
  #playwright;
  #guard;
  /** @type {Modules | undefined} */
  #modules;
  #shift = 0;

  /** @param {{ brief: import('../../protocol.js').Brief, script: string, init: any }} casting */
  constructor(casting) {
    this.#channel = new Channel(casting.brief);
    // The first shift has listed the whole file.
    around(this.#channel, 'emit', (emit, [event]) =>
      event.type === 'listed' && this.#shift > 0 ? emit([{ ...event, tests: [] }]) : emit(),
    );
    addTools(/^(playwright(-core)?|@playwright\/.*)$/);
    confine(this.#channel);
    this.#runner = new Runner(casting);
    this.#playwright = createRequire(casting.script)('playwright-core');
    this.#guard = new PageGuard(this.#channel, this.#playwright);
  }

  /**
   * @param {{ nodes: Node[], shift: number }} share of the current plan
   * @returns {Promise<import('./serve.js').Answer>}
   */
  async run({ nodes, shift }) {
    this.#shift = shift;
    const [channel, runner, plan] = [this.#channel, this.#runner, this.#channel.currentPlan()];
    const isSecond = plan.meeting?.isCompanion || (plan.task === 'discover' && channel.brief.isGuest);
    const [file, groups, index] = [plan.files[0], new Groups(nodes), Number(isSecond)];
    /** @type {Trial<Node>} */
    const trial = new Trial(channel, plan, {
      children: (node) => node.children,
      setChildren: (suite, children) => (suite.children = children),
      title: (node) => node.title,
      file: () => file,
      isSkipped: (test) => Boolean(test.isSkipped),
      hasAfterHook: () => false,
      skip: (test) => (test.entry = undefined),
      empty() {},
      giveUp: () => void runner.call('_stop'),
      line: (test) => test.line,
    });
    if (plan.task !== 'list') await runner.renew(index);
    /** @param {any} type */
    const launchShared = (type) => connectToShared(type, this.#guard.launchOptions(type, {}), channel.brief.commons);
    const page = pageControl(this.#playwright, runner.isRecording ? undefined : launchShared);
    trial.install(globalThis, { pageControl: page.install });
    trial.loadFile(file);
    const all = groups.sequence(trial.arrange(groups.nodes), trial.order.target);
    const shifts = shiftsOf(all, trial.order.target, plan.setting.order.mode === 'declared');
    let sequence = shifts[shift] ?? [];
    const [modules, isAlone] = [
      (this.#modules ??= plan.task === 'list' ? undefined : new Modules()),
      sequence.length === 1,
    ];
    const absolute = path.join(channel.root, file);
    while (modules && sequence.length > 0) {
      const group = groups.first(sequence);
      const ran = await this.#runGroup(group, modules.pathFor(absolute), trial, page);
      sequence = sequence.slice(Math.max(ran.count, 1)).filter((test) => test.entry && !ran.stopped.includes(test.id));
      if (ran.hasFailed && sequence.length > 0) await runner.renew(index);
    }
    await runner.retire();
    await trial.linger();
    const isSettled = await trial.uninstall();
    const isReloaded = plan.task === 'list' || Boolean(modules?.forget(absolute));
    const isFickle = page.atLoad().some(({ source, library }) => !isReloaded || (library && source === 'random'));
    return {
      reusable: isSettled && (isReloaded || isAlone),
      isFickle,
      hasNextShift: shift + 1 < shifts.length && !trial.isOver,
    };
  }

  /**
   * @param {Node[]} tests
   * @param {string} file
   * @param {Trial<Node>} trial
   * @param {ReturnType<typeof pageControl>} page
   */
  async #runGroup(tests, file, trial, page) {
    const runner = this.#runner;
    const testOf = (/** @type {string} */ id) => /** @type {Node} */ (tests.find((test) => test.id === id));
    const isChosen = (/** @type {Node} */ test) => trial.order.chosen.includes(test);
    const ran = { count: 0, hasFailed: false, stopped: /** @type {unknown[]} */ ([]) };
    /** @type {unknown} */
    let lastError;
    runner.on(
      'testBegin',
      ({ testId }) => isChosen(testOf(testId)) && trial.begin(testOf(testId), testOf(testId).timeout),
    );
    runner.on('stepBegin', ({ title, category }) => category === 'hook' && title === 'After Hooks' && page.endBody());
    runner.on('testEnd', ({ testId, status, expectedStatus, errors }) => {
      const outcome = status === 'skipped' ? status : status === expectedStatus ? 'passed' : 'failed';
      [ran.count, ran.hasFailed, lastError] = [ran.count + 1, outcome === 'failed', errorOf(errors)];
      if (isChosen(testOf(testId))) trial.end(testOf(testId), outcome, lastError);
    });
    runner.on('done', ({ fatalErrors, skipTestsDueToSetupFailure }) => {
      if (fatalErrors.length > 0 && ran.count === 0) trial.failToLoad(trial.plan.files[0], errorOf(fatalErrors));
      ran.hasFailed ||= fatalErrors.length > 0;
      ran.stopped = skipTestsDueToSetupFailure;
      for (const test of skipTestsDueToSetupFailure.map(testOf).filter(isChosen)) trial.end(test, 'failed', lastError);
    });
    await runner.call('runTestGroup', { file, entries: tests.map((test) => test.entry) });
    for (const event of ['testBegin', 'stepBegin', 'testEnd', 'done']) runner.removeAllListeners(event);
    return ran;
  }
}

/** @type {Session} */
let session;
process.on('message', async (/** @type {any} */ { begin, run, end }) => {
  try {
    if (begin) session = new Session(begin);
    if (run) process.send?.({ done: await session.run(run) });
  } catch (error) {
    // Playwright has taken over the standard streams, and the errors that nothing catches.
    /** @type {any} */ (process)._rawDebug(error);
    natives.exit(1);
  }
  if (end) natives.exit(0);
});
