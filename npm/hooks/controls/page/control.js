// Brings the plan to the pages that a Playwright test opens, and reports what they do.
'use strict';
const natives = require('../../natives.js');
const { keyOf } = require('../../order.js');
const { delaysOf } = require('../delays.js');
const { Actions } = require('./actions.js');
const { Activity } = require('./activity.js');
const { Requests } = require('./requests.js');
const { Scripts } = require('./scripts.js');

/** @import { CallSite, Delay, Plan, TestId } from '../../protocol.js' */
/** @import { Control, Install, Tools } from '../../trial.js' */

/** What the parts of this control share. */
class Scene {
  /** @type {Delay[]} */
  delays;
  /** @type {import('../../stack.js').Caller | undefined} the test's latest call to Playwright */
  caller;
  /** @type {TestId | undefined} */
  test;
  /** @type {import('../../protocol.js').Timer[]} the pages' timers, and the test's fixed waits */
  timers = [];

  /**
   * @param {Plan} plan
   * @param {Tools} tools
   */
  constructor(plan, tools) {
    this.plan = plan;
    this.tools = tools;
    const { isPrompt, delays } = delaysOf(plan.setting.pace);
    this.isPrompt = isPrompt;
    this.delays = delays;
    const { seed, clock, zone, pace } = plan.setting;
    const isHeld = [seed, clock, zone, pace].some((it) => it !== undefined);
    this.isWatched = Boolean(isHeld || plan.probe || plan.meeting || plan.task === 'discover');
    this.activity = new Activity();
  }

  /** @param {import('../../calls.js').Call | undefined} call */
  lateMs(call) {
    return this.delays.find((delay) => delay.kind === 'late' && delay.call === call?.id)?.ms ?? 0;
  }
}

/**
 * @param {any} playwright
 * @param {((type: any) => Promise<any>) | undefined} launchShared
 */
function pageControl(playwright, launchShared) {
  /** @type {Scene} */
  let scene;
  /** @type {CallSite[] | undefined} */
  let atLoad;
  /** @type {number | undefined} */
  let idleMs;

  /** @type {Install} */
  function install(_realm, plan, tools) {
    const { channel, calls, patches } = tools;
    scene = new Scene(plan, tools);
    const [requests, scripts] = [new Requests(scene), new Scripts(scene)];
    const actions = new Actions(scene, requests);
    /** @type {string | undefined} */
    let ownZone;
    /** @type {WeakMap<object, Promise<void>>} */
    const prepared = new WeakMap();

    /** @param {any} page */
    function prepare(page) {
      const { pace } = plan.setting;
      actions.watchPage(page);
      const slowDown = async () => {
        if (pace?.mode !== 'slowdown' || page.context().browser()?.browserType().name() !== 'chromium') return;
        const session = await page.context().newCDPSession(page);
        await session.send('Emulation.setCPUThrottlingRate', { rate: pace.factor });
      };
      return (
        prepared.get(page) ??
        prepared
          .set(
            page,
            slowDown().catch(() => {}),
          )
          .get(page)
      );
    }

    /** @type {import('../../patches.js').Interceptor} */
    async function newContext(proceed, [options]) {
      let context = await proceed();
      // Only now is it known whether the project chooses a zone.
      ownZone = context._options?.timezoneId;
      if (plan.setting.zone && !ownZone) {
        await context.close();
        context = await proceed([{ ...options, timezoneId: plan.setting.zone }]);
      }
      patches.wrap(context, 'newPage', async (open) => {
        const page = await open();
        await prepare(page);
        return page;
      });
      context.on('page', prepare);
      actions.watchClient(context.request);
      await Promise.all([scripts.enter(context), requests.enter(context)]);
      return context;
    }

    patches.wrap(Object.getPrototypeOf(playwright.chromium), 'launch', async (proceed, [given], type) => {
      const launching = launchShared && !given ? launchShared(type) : proceed();
      const browser = await launching.catch((/** @type {Error} */ error) => {
        const test = plan.target ?? scene.test;
        if (test) channel.emit({ type: 'void', test, reason: `${type.name()} did not start: ${error.message}` });
        throw error;
      });
      patches.wrap(browser, 'newContext', newContext);
      return browser;
    });
    patches.wrap(playwright.request, 'newContext', async (proceed) => actions.watchClient(await proceed()));

    /** @type {Control} */
    const control = {
      onTurn(test) {
        scene.delays = plan.round?.find(([id]) => keyOf(id) === keyOf(test))?.[1] ?? [];
        scene.timers = [];
      },
      onBegin(test) {
        atLoad ??= calls.trace(false).sites.filter(({ source }) => source === 'random' || source === 'clock');
        [scene.test, idleMs] = [test, undefined];
        scripts.forget();
      },
      onEnd: () => scene.activity.forget(),
      release: () => (scene.delays = []),
      trace: () => ({
        timers: scene.timers,
        idleMs: idleMs ?? null,
        ...(ownZone && { zone: ownZone }),
      }),
    };
    return control;
  }

  return {
    install,
    /** Before the test's `afterEach` hooks. */
    endBody: () => void (idleMs ??= scene.activity.idleMs(natives.now())),
    /** The draws and clock reads that came before the first test. */
    atLoad: () => atLoad ?? [],
  };
}

module.exports = { Scene, pageControl };
