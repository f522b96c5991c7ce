// Puts under the pace a function that ends in one callback or promise. The real function is always called at once.
'use strict';
const natives = require('../natives.js');

/** @import { Call } from '../calls.js' */
/** @import { Tools } from '../trial.js' */
/** @import { Pace } from './pace.js' */

/**
 * @typedef {(deliver: () => void) => void} Arrive told that the result is in, and how to hand it over
 * @typedef {(work: () => any) => { result: any, start?: () => void }} Defer
 *   runs `work` and, where it can, keeps its effect back until `start`
 */

/**
 * The names of a module's functions that have a `Sync` twin.
 * @param {any} module
 */
function asyncTwins(module) {
  return Object.keys(module).flatMap((key) => (key.endsWith('Sync') ? [key.slice(0, -'Sync'.length)] : []));
}

class Operations {
  #tools;
  #pace;
  #defer;

  /**
   * @param {Tools} tools
   * @param {Pace} pace
   * @param {Defer} [defer] without it, an operation starts on time and only reports late
   */
  constructor(tools, pace, defer = (work) => ({ result: work() })) {
    this.#tools = tools;
    this.#pace = pace;
    this.#defer = defer;
  }

  /**
   * @param {object} owner
   * @param {string} prefix
   * @param {string[]} keys
   */
  controlCallbacks(owner, prefix, keys) {
    const { calls, patches } = this.#tools;
    for (const key of keys) {
      patches.wrap(owner, key, (proceed, args) => {
        const call = typeof args.at(-1) === 'function' && calls.observe('operation', prefix + key);
        return call ? this.withCallback(call, proceed, args) : proceed();
      });
    }
  }

  /**
   * @param {object} owner
   * @param {string} prefix
   * @param {string[]} keys
   */
  controlPromises(owner, prefix, keys) {
    const { calls, patches } = this.#tools;
    for (const key of keys) {
      patches.wrap(owner, key, (proceed) => {
        const call = calls.observe('operation', prefix + key);
        return call ? this.withPromise(call, proceed) : proceed();
      });
    }
  }

  /**
   * @param {Call} call
   * @param {(args: any[]) => unknown} proceed
   * @param {any[]} args ending in a callback
   */
  withCallback(call, proceed, args) {
    return this.follow(call, (arrive) => {
      /** @type {(this: unknown, ...results: unknown[]) => void} */
      function callback(...results) {
        arrive(() => Reflect.apply(args.at(-1), this, results));
      }
      return proceed(args.with(-1, callback));
    });
  }

  /**
   * @param {Call} call
   * @param {() => Promise<unknown>} proceed
   */
  withPromise(call, proceed) {
    return this.follow(call, (arrive) => {
      const real = Promise.resolve(proceed());
      return new Promise((resolve, reject) => {
        real.then(
          (value) => arrive(() => resolve(value)),
          (error) => arrive(() => reject(error)),
        );
      });
    });
  }

  /**
   * @param {Call} call
   * @param {(arrive: Arrive) => any} work
   */
  follow(call, work) {
    let [isOver, holdsResult] = [false, false];
    /** @type {(() => void) | undefined} */
    let finish;
    /** @type {(() => void) | undefined} */
    let waiting;
    /** @type {Arrive} */
    const arrive = (deliver) => {
      if (holdsResult) return void (waiting = deliver);
      isOver = true;
      finish?.();
      deliver();
    };
    const { result, start } = this.#defer(() => work(arrive));
    if (isOver) {
      start?.();
      return result;
    }
    let hasTurn = false;
    const end = this.#pace.operation(call, () => {
      [hasTurn, holdsResult] = [true, false];
      start?.();
      if (waiting) arrive(waiting);
    });
    finish = () => {
      end();
      start?.();
    };
    // A result that needs no turn of the loop, such as a refusal, is never late.
    if (!hasTurn && !start) afterMicrotasks(() => (holdsResult = !hasTurn && !isOver));
    return result;
  }
}

/** @param {() => void} action */
function afterMicrotasks(action) {
  void Promise.resolve().then(() => natives.nextTick(action));
}

module.exports = { Operations, asyncTwins };
