// The test's calls to Playwright. Each is a point whose result may come late, and on a prompt machine the page goes first.
'use strict';
const natives = require('../../natives.js');
const { projectCaller, withoutHooks } = require('../../stack.js');
const { sleep } = require('./activity.js');

const ACTS =
  'goto reload goBack goForward click dblclick tap hover focus blur fill clear press pressSequentially type check uncheck ' +
  'setChecked selectOption selectText setInputFiles dragTo dragAndDrop dispatchEvent scrollIntoViewIfNeeded down up ' +
  'move wheel insertText';
const READS =
  'count all allTextContents allInnerTexts textContent innerText innerHTML inputValue getAttribute boundingBox isVisible ' +
  'isHidden isEnabled isDisabled isChecked isEditable evaluate evaluateAll $ $$ $eval $$eval title content screenshot';
const WAITS =
  'waitFor waitForTimeout waitForResponse waitForRequest waitForEvent waitForNavigation waitForURL waitForSelector ' +
  'waitForFunction waitForLoadState';
const CLIENT_METHODS = 'get post put patch delete head fetch';

/**
 * An assertion gets back the time for which a meeting held the test: a real companion would not have kept it waiting.
 * @type {import('../../patches.js').Interceptor}
 */
async function expectUnheld(proceed, [expression, options]) {
  const before = natives.blockedMs();
  const result = await proceed();
  const timeout = Math.floor(natives.blockedMs() - before);
  return result.timedOut && timeout > 0 ? proceed([expression, { ...options, timeout }]) : result;
}

class Actions {
  #scene;
  #requests;
  /** @type {WeakSet<object>} */
  #watched = new WeakSet();

  /**
   * @param {import('./control.js').Scene} scene
   * @param {import('./requests.js').Requests} requests
   */
  constructor(scene, requests) {
    this.#scene = scene;
    this.#requests = requests;
  }

  /**
   * @param {object} instance
   * @returns its prototype, the first time
   */
  #unwatched(instance) {
    const prototype = Object.getPrototypeOf(instance);
    const isNew = this.#scene.isWatched && !this.#watched.has(prototype);
    this.#watched.add(prototype);
    return isNew ? prototype : undefined;
  }

  /** @param {any} page */
  watchPage(page) {
    const { patches } = this.#scene.tools;
    const owners = { page, locator: page.locator('html'), keyboard: page.keyboard, mouse: page.mouse };
    for (const [owner, instance] of Object.entries(owners)) {
      const prototype = this.#unwatched(instance);
      if (prototype && owner === 'page') this.#requests.watchRoutes(prototype);
      if (owner === 'locator' && this.#scene.plan.meeting) patches.wrap(prototype, '_expect', expectUnheld);
      for (const method of prototype ? `${ACTS} ${READS} ${WAITS}`.split(' ') : []) {
        patches.wrap(prototype, method, (proceed, args, self) => {
          const own = owner === 'page' ? self : (self.page?.() ?? self._page ?? page);
          return this.#follow(
            `${owner}.${method}`,
            own,
            proceed,
            method === 'waitForTimeout' ? Number(args[0]) : undefined,
          );
        });
      }
    }
  }

  /** @param {any} client an `APIRequestContext` */
  watchClient(client) {
    const prototype = this.#unwatched(client);
    for (const method of prototype ? CLIENT_METHODS.split(' ') : []) {
      this.#scene.tools.patches.wrap(prototype, method, (proceed, [url, options]) => {
        const caller = projectCaller(false);
        const verb = method === 'fetch' ? (options?.method ?? 'GET') : method;
        if (caller && typeof url === 'string') this.#requests.touch(verb.toUpperCase(), url, caller);
        return proceed();
      });
    }
    return client;
  }

  /**
   * @param {string} what
   * @param {any} page
   * @param {() => Promise<unknown>} proceed
   * @param {number | undefined} sleepMs
   */
  #follow(what, page, proceed, sleepMs) {
    const [scene, caller] = [this.#scene, projectCaller(false)];
    if (!caller) return proceed();
    const {
      activity,
      tools: { calls },
    } = scene;
    const call = calls.at((scene.caller = caller), sleepMs === undefined ? 'action' : 'timer', what);
    const method = what.slice(what.indexOf('.') + 1);
    const [isAct, isRead] = [ACTS, READS].map((methods) => methods.split(' ').includes(method));
    const [isWait, origin] = [method.startsWith('waitFor'), withoutHooks(String(new Error().stack))];
    const run = async () => {
      if (scene.isPrompt && !isWait) {
        this.#requests.letGo();
        await activity.settle(page);
      }
      // In a real browser, only a read that does not wait can come before a frame that is due.
      const lateFrame = scene.delays.find((delay) => delay.call.includes('/requestAnimationFrame@'));
      if (lateFrame && !isRead) await activity.nextFrame(page, lateFrame.ms);
      calls.moments.begin(call);
      if (sleepMs !== undefined && !call.neighbour)
        scene.timers.push({ call: call.id, ms: Math.round(sleepMs) || 0, fired: true });
      activity.stir();
      const endHold = scene.isPrompt && isAct ? this.#requests.hold(method) : undefined;
      try {
        const result = await proceed().finally(endHold);
        if (scene.lateMs(call) > 0) await sleep(scene.lateMs(call));
        calls.moments.end(call);
        activity.stir();
        return result;
      } catch (error) {
        // A read that throws has still looked at the page.
        if (isRead) calls.moments.end(call);
        // Playwright takes the frames below its own for the caller's, and here those are ours.
        if (error instanceof Error)
          error.stack = `${error.name}: ${error.message}${origin.slice(origin.indexOf('\n'))}`;
        throw error;
      }
    };
    return run();
  }
}

module.exports = { Actions };
