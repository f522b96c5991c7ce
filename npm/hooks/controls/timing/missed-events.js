// Notices a listener that the project adds after its event has come.
'use strict';
const { EventEmitter } = require('node:events');
const { projectCaller } = require('../../stack.js');

/** @typedef {{ source: object, name: string, listener: unknown, caller: import('../../stack.js').Caller }} Listener */

/**
 * @param {typeof globalThis} realm
 * @param {import('../../patches.js').Patches} patches
 * @returns {() => Listener | undefined} the latest whose event has not come again
 */
function followEvents(realm, patches) {
  /** @type {WeakMap<object, Set<unknown>>} */
  const emitted = new WeakMap();
  /** @type {Listener[]} */
  let late = [];

  /** @type {(nameOf: (args: any[]) => unknown) => import('../../patches.js').Interceptor} */
  const onEvent = (nameOf) => (proceed, args, self) => {
    const [source, name] = [Object(self), nameOf(args)];
    emitted.set(source, (emitted.get(source) ?? new Set()).add(name));
    late = late.filter((it) => it.source !== source || it.name !== name);
    return proceed();
  };
  /** @type {import('../../patches.js').Interceptor} */
  const onListener = (proceed, [name, listener], source) => {
    const caller = typeof name === 'string' && emitted.get(source)?.has(name) && projectCaller(true);
    if (caller && caller.file) late.push({ source, name, listener, caller });
    return proceed();
  };
  /** @type {import('../../patches.js').Interceptor} */
  const onRemoval = (proceed, [name, listener], source) => {
    late = late.filter((it) => it.source !== source || it.name !== name || it.listener !== listener);
    return proceed();
  };

  patches.wrap(
    EventEmitter.prototype,
    'emit',
    onEvent(([name]) => name),
  );
  for (const key of ['on', 'addListener', 'prependListener']) patches.wrap(EventEmitter.prototype, key, onListener);
  for (const key of ['off', 'removeListener']) patches.wrap(EventEmitter.prototype, key, onRemoval);
  for (const { prototype } of new Set([realm.EventTarget ?? EventTarget, EventTarget])) {
    patches.wrap(
      prototype,
      'dispatchEvent',
      onEvent(([event]) => event?.type),
    );
    patches.wrap(prototype, 'addEventListener', onListener);
    patches.wrap(prototype, 'removeEventListener', onRemoval);
  }
  return () => late.at(-1);
}

module.exports = { followEvents };
