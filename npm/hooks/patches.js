// Replaces functions in a way that can be undone.
'use strict';
const natives = require('./natives.js');

/** @typedef {(proceed: (args?: any[]) => any, args: any[], self: any) => any} Interceptor */

/** @typedef {{ object: any, key: string | symbol, before: PropertyDescriptor | undefined, original: Function }} Place */

/** @type {WeakMap<Function, Function>} what each proxy stands for */
const originals = new WeakMap();

class Patches {
  /** @type {(() => void)[]} */
  #undos = [];
  /** @type {Place[]} */
  #places = [];
  isActive = true;

  /**
   * A proxy keeps the function's name, length and `promisify` symbols. A copy that outlives `undo` passes through.
   * @param {any} object
   * @param {string | symbol} key
   * @param {Interceptor} interceptor
   */
  wrap(object, key, interceptor) {
    if (typeof object?.[key] !== 'function') return;
    /** @type {ProxyHandler<Function>} */
    const handler = {
      apply: (original, self, args) => {
        const proceed = (changed = args) => Reflect.apply(original, self, changed);
        return this.isActive ? interceptor(proceed, args, self) : proceed();
      },
    };
    this.set(object, key, proxyOf(object[key], handler));
  }

  /**
   * @param {any} object
   * @param {string} key of a class
   * @param {(construct: (args?: any[]) => any, args: any[]) => any} interceptor
   */
  wrapClass(object, key, interceptor) {
    /** @type {ProxyHandler<Function>} */
    const handler = {
      construct: (original, args, subclass) => {
        const construct = (changed = args) => Reflect.construct(original, changed, subclass);
        return this.isActive ? interceptor(construct, args) : construct();
      },
    };
    this.set(object, key, proxyOf(object[key], handler));
  }

  /** @param {Interceptor} interceptor of both ways to start a process. Its one argument is Node's own options. */
  wrapSpawns(interceptor) {
    this.wrap(require('node:child_process').ChildProcess.prototype, 'spawn', interceptor);
    this.wrap(natives.binding('spawn_sync'), 'spawn', interceptor);
  }

  /**
   * A proxy prints as nameless native code, and libraries read a function's source to tell whether it is a built-in.
   * @param {typeof globalThis} realm
   */
  keepSources(realm) {
    for (const { prototype } of new Set([realm.Function, Function])) {
      if (originals.has(prototype.toString)) continue;
      /** @type {ProxyHandler<Function>} */
      const handler = { apply: (toString, self) => Reflect.apply(toString, originals.get(self) ?? self, []) };
      this.set(prototype, 'toString', proxyOf(prototype.toString, handler));
    }
  }

  /**
   * @param {any} object
   * @param {string | symbol} key
   * @param {unknown} value
   */
  set(object, key, value) {
    const before = Object.getOwnPropertyDescriptor(object, key);
    const enumerable = before?.enumerable ?? false;
    this.#places.push({ object, key, before, original: object[key] });
    Reflect.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });
    this.onUndo(() => {
      if (object[key] !== value) return;
      if (before) Reflect.defineProperty(object, key, before);
      else Reflect.deleteProperty(object, key);
    });
  }

  /** Each property that was replaced, as it was at first. */
  places() {
    return this.#places.filter(
      (place) => place === this.#places.find(({ object, key }) => object === place.object && key === place.key),
    );
  }

  /** @param {() => void} undo */
  onUndo(undo) {
    this.#undos.push(undo);
  }

  undo() {
    this.isActive = false;
    for (const undo of this.#undos.splice(0).toReversed()) undo();
  }
}

/**
 * @template {Function} T
 * @param {T} original
 * @param {ProxyHandler<T>} handler
 */
function proxyOf(original, handler) {
  const proxy = new Proxy(original, handler);
  originals.set(proxy, originalOf(original));
  return proxy;
}

/** @param {Function} fn perhaps one of our proxies */
function originalOf(fn) {
  return originals.get(fn) ?? fn;
}

/**
 * Wraps a method of one short-lived object, which needs no undo.
 * @param {any} object
 * @param {string} key
 * @param {(proceed: (args?: any[]) => any, args: any[]) => any} interceptor
 */
function around(object, key, interceptor) {
  const real = object?.[key];
  if (typeof real !== 'function') return;
  /** @param {any[]} args */
  const value = (...args) => interceptor((changed = args) => Reflect.apply(real, object, changed), args);
  Object.defineProperty(object, key, { value, writable: true, configurable: true });
}

module.exports = { Patches, around, originalOf, proxyOf };
