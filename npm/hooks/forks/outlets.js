// Code keeps the functions that it finds as it loads. So a template gives it outlets, behind which a fork puts its controls.
'use strict';
const { proxyOf } = require('../patches.js');

/** @import { Patches } from '../patches.js' */

/** Thrown through the template's controls by a call that it was held in, to make that call again in the fork. */
const AGAIN = Symbol('again');
let depth = 0;

class Outlet {
  /** @type {ProxyHandler<any>} */
  #handler = {};
  /** @type {any} */
  #behind;

  /**
   * @param {Function} original
   * @param {Function} controlled
   */
  constructor(original, controlled) {
    this.original = original;
    this.front = proxyOf(original, this.#handler);
    this.lead(controlled);
  }

  /** @param {Function} behind */
  lead(behind) {
    this.#behind = behind;
    // With no trap, a proxy adds no frame to a stack.
    const isPlain = behind === this.original;
    this.#handler.apply = isPlain ? undefined : (_, self, args) => this.#call(Reflect.apply, self, args);
    this.#handler.construct = isPlain ? undefined : (_, args, kind) => this.#call(Reflect.construct, args, kind);
  }

  /**
   * @param {(target: any, first: any, second: any) => any} reflect
   * @param {unknown} first
   * @param {unknown} second
   */
  #call(reflect, first, second) {
    const behind = this.#behind;
    if (depth < 0) return reflect(behind, first, second);
    depth += 1;
    try {
      return reflect(behind, first, second);
    } catch (error) {
      if (error !== AGAIN) throw error;
      return reflect(this.#behind, first, second);
    } finally {
      depth -= 1;
    }
  }
}

/** @type {(object: object, key: PropertyKey, descriptor: PropertyDescriptor | undefined) => boolean} */
const put = (object, key, descriptor) =>
  descriptor ? Reflect.defineProperty(object, key, descriptor) : Reflect.deleteProperty(object, key);

class Outlets {
  #patches;
  #places;

  /** @param {Patches} patches those of the template's controls */
  constructor(patches) {
    this.#patches = patches;
    /** @type {Map<Function, Outlet>} */
    const outlets = new Map();
    this.#places = patches.places().map((place) => {
      const controlled = place.object[place.key];
      const outlet = outlets.get(controlled) ?? new Outlet(place.original, controlled);
      outlets.set(controlled, outlet);
      Reflect.defineProperty(place.object, place.key, { value: outlet.front });
      return { ...place, outlet };
    });
  }

  /** Whether a call is passing through one. */
  static get areInUse() {
    return depth > 0;
  }

  /**
   * Has `install` find each place as it was before the project loaded, and leaves it as the project had it.
   * @param {() => void} install
   */
  rewire(install) {
    depth = -Infinity;
    const loaded = this.#places.map(({ object, key }) => Object.getOwnPropertyDescriptor(object, key));
    this.#patches.undo();
    for (const { object, key, before } of this.#places) put(object, key, before);
    install();
    for (const [index, { object, key, outlet }] of this.#places.entries()) {
      outlet.lead(object[key]);
      put(object, key, loaded[index]);
    }
  }
}

module.exports = { AGAIN, Outlets };
