// Replaces functions in a way that can be undone.
'use strict';

/** @typedef {(proceed: (args?: any[]) => any, args: any[], self: any) => any} Interceptor */

class Patches {
  /** @type {(() => void)[]} */
  #undos = [];
  isActive = true;

  /**
   * A proxy keeps the function's name, length and `promisify` symbols. A copy that outlives `undo` passes through.
   * @param {any} object
   * @param {string} key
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
    this.set(object, key, new Proxy(object[key], handler));
  }

  /**
   * @param {any} object
   * @param {string} key
   * @param {unknown} value
   */
  set(object, key, value) {
    const before = Object.getOwnPropertyDescriptor(object, key);
    const enumerable = before?.enumerable ?? false;
    Reflect.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });
    this.onUndo(() => {
      if (object[key] !== value) return;
      if (before) Reflect.defineProperty(object, key, before);
      else Reflect.deleteProperty(object, key);
    });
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

module.exports = { Patches };
