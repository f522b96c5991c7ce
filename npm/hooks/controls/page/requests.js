// The pages' requests. One may start late. On a prompt machine they go one at a time, once the test is ready for them.
'use strict';
const natives = require('../../natives.js');
const { around } = require('../../patches.js');
const { sleep } = require('./activity.js');

/** After the action that caused it, long enough for the test's next line to run. */
const HOLD_MS = 80;
/** The action may be waiting for the request. */
const LONGEST_HOLD_MS = 400;
/** Of those that load before the document is ready. A development server sends hundreds, and the page waits for them. */
const EARLY_SCRIPTS = 2;
const ANY_ORIGIN = 'http://localhost';
const DATA = new Set(['fetch', 'xhr']);
const READS = new Set(['GET', 'HEAD', 'OPTIONS']);
const NAVIGATIONS = new Set(['goto', 'reload', 'goBack', 'goForward']);

/** @param {string} pathname with the parts that look like ids or hashes masked, so that it is the same in each run */
const masked = (pathname) => pathname.replaceAll(/(?<=[/.-])(?=[\w-]*\d)(\d+|[\w-]{8,})(?=$|[/.])/g, ':id');

class Requests {
  #scene;
  /** @type {WeakMap<object, { call?: import('../../calls.js').Call, earlier?: object, gate?: Promise<void> }>} */
  #known = new WeakMap();
  /** @type {WeakMap<object, number>} how many more early scripts of each page are points; none once it is ready */
  #earlyScripts = new WeakMap();
  /** @type {WeakMap<Function, Function>} the test's route handlers, as we have registered them */
  #handlers = new WeakMap();
  /** @type {object | undefined} */
  #latestData;
  #heldUntil = 0;

  /** @param {import('./control.js').Scene} scene */
  constructor(scene) {
    this.#scene = scene;
  }

  /** @param {any} context */
  async enter(context) {
    const { isWatched, isPrompt, delays, plan, tools } = this.#scene;
    if (!isWatched) return;
    context.on('request', (/** @type {any} */ request) => this.#note(request));
    for (const event of ['requestfinished', 'requestfailed'])
      context.on(event, (/** @type {any} */ it) => this.#end(it));
    context.on('page', (/** @type {any} */ page) => {
      page.on('domcontentloaded', () => this.#earlyScripts.delete(page));
    });
    if (!isPrompt && !plan.meeting && !plan.shift && !delays.some(({ call }) => /^page\/[A-Z]+@/.test(call))) return;
    // The first to be added is the last to be asked, so the test's own routes keep their say.
    const addRoute = () => context.route(/^http/, (/** @type {any} */ route) => this.#send(route).catch(() => {}));
    this.watchRoutes(context);
    tools.patches.wrap(context, 'unrouteAll', (proceed) => proceed().then(addRoute));
    await addRoute();
  }

  /** @param {any} route that none of the test's own has answered */
  #send(route) {
    return this.#isRefused(route.request()) ? route.abort() : route.fallback();
  }

  /**
   * A page under a shifted date may ask its server to delete what looks old.
   * @param {any} request
   */
  #isRefused(request) {
    const { shiftGuard } = this.#scene.tools;
    if (!shiftGuard?.isArmed || READS.has(request.method())) return false;
    return Boolean(shiftGuard.refuse(`send a ${request.method()} request to ${new URL(request.url()).host}`));
  }

  /** @param {any} owner a context, or the prototype of pages */
  watchRoutes(owner) {
    const { patches } = this.#scene.tools;
    patches.wrap(owner, 'route', (proceed, [url, handler, ...rest]) => {
      /** @type {(route: any, request: any) => Promise<unknown>} */
      const gated = async (route, request) => {
        await this.#pass(request);
        around(route, 'continue', (send) => (this.#isRefused(request) ? route.abort() : send()));
        return handler(route, request);
      };
      return proceed([url, this.#handlers.get(handler) ?? this.#handlers.set(handler, gated).get(handler), ...rest]);
    });
    patches.wrap(owner, 'unroute', (proceed, [url, handler]) =>
      proceed([url, handler && (this.#handlers.get(handler) ?? handler)]),
    );
  }

  /** @param {any} request */
  #note(request) {
    if (this.#known.has(request) || !request.url().startsWith('http')) return;
    const {
      activity,
      caller,
      tools: { calls },
    } = this.#scene;
    const [type, method, url] = [request.resourceType(), request.method(), new URL(request.url())];
    if (type === 'document') this.#navigate(request);
    const isPoint = DATA.has(type) || this.#isLateScript(request);
    const path = masked(url.pathname);
    const call =
      isPoint && caller
        ? calls.at(caller, 'request', `${method} ${path}`, { id: `page/${method}@${path}#1` })
        : undefined;
    const isLate = this.#scene.lateMs(call) > 0;
    this.#known.set(request, { call, earlier: DATA.has(type) ? this.#latestData : undefined });
    if (DATA.has(type) && !isLate) this.#latestData = request;
    if (call) calls.moments.begin(Object.assign(call, { helperCaller: caller }));
    // A poll or a stream would keep the page from ever looking idle.
    if (type !== 'eventsource' && (isLate || (call?.count ?? 0) < 5)) activity.begin(request, !isLate);
    if (caller && (DATA.has(type) || type === 'document')) this.touch(method, url.href, caller);
  }

  /** @param {any} request for a document */
  #navigate(request) {
    try {
      if (request.frame().parentFrame()) return;
      this.#earlyScripts.set(request.frame().page(), EARLY_SCRIPTS);
      // Nothing tells of the end of a request that was held as its document went.
      this.#scene.activity.forget();
    } catch {
      // A new window's first request comes before its frame.
    }
  }

  /** @param {any} request */
  #isLateScript(request) {
    if (request.serviceWorker() || request.resourceType() !== 'script') return false;
    const page = request.frame().page();
    const left = this.#earlyScripts.get(page);
    if (left) this.#earlyScripts.set(page, left - 1);
    return left !== 0;
  }

  /**
   * A server is one resource, and the words of a path say which part of it.
   * @param {string} method
   * @param {string} address
   * @param {import('../../stack.js').Caller} caller
   */
  touch(method, address, caller) {
    if (!URL.canParse(address, ANY_ORIGIN)) return;
    const { pathname } = new URL(address, ANY_ORIGIN);
    const act = READS.has(method) ? 'read' : 'write';
    const request = pathname.replace(/^\/api\b/, '');
    this.#scene.tools.touch({
      resource: { type: 'service', name: 'web-server' },
      act,
      what: `${method} ${masked(pathname)}`,
      caller,
      request,
    });
  }

  /** @param {any} request */
  #end(request) {
    const call = this.#known.get(request)?.call;
    this.#scene.activity.end(request);
    if (call) this.#scene.tools.calls.moments.end(call);
  }

  /**
   * Once for each request, whichever route has it first.
   * @param {any} request
   */
  #pass(request) {
    this.#note(request);
    const known = this.#known.get(request);
    const wait = async () => {
      const lateMs = this.#scene.lateMs(known?.call);
      if (lateMs > 0) return void (await sleep(lateMs));
      if (!this.#scene.isPrompt || !DATA.has(request.resourceType())) return;
      const deadline = natives.now() + LONGEST_HOLD_MS;
      while (natives.now() < Math.min(this.#heldUntil, deadline)) await sleep(2);
      await this.#scene.activity.over(known?.earlier);
    };
    return known && (known.gate ??= wait());
  }

  /**
   * Keeps data from being asked for until the action has returned, and the test has gone on.
   * @param {string} method
   * @returns {(() => void) | undefined} to call as the action ends
   */
  hold(method) {
    if (NAVIGATIONS.has(method)) return undefined;
    this.#heldUntil = Infinity;
    return () => (this.#heldUntil = natives.now() + HOLD_MS);
  }

  letGo() {
    this.#heldUntil = 0;
  }
}

module.exports = { Requests };
