// Tells whether a trial left something behind in a warm process that the next one could see.
'use strict';
const natives = require('../../natives.js');

/** Jest's sandbox shares built-in modules with the process. These are the ones that tests patch. */
const SHARED = [
  'child_process',
  'crypto',
  'dns',
  'events',
  'fs',
  'fs/promises',
  'http',
  'https',
  'net',
  'os',
  'path',
  'timers',
  'timers/promises',
  'url',
  'util',
  'zlib',
];
const SETTLE_MS = 250;
const POLL_MS = 2;
/** Sandboxes are not always collected. */
const MOST_HEAP_GROWTH = 512 * 2 ** 20;

/** @param {object} object */
function ownValues(object) {
  // A lazy export turns into a plain value when it is first read, which is no change.
  if (object === require('node:fs') || object === require('node:util')) Object.values(object);
  return Reflect.ownKeys(object).flatMap((key) => [key, Object.getOwnPropertyDescriptor(object, key)?.value]);
}

function snapshot() {
  const [http, net, events] = [require('node:http'), require('node:net'), require('node:events')];
  const objects = [
    ...SHARED.map((name) => require(`node:${name}`)),
    http.globalAgent,
    net.Socket.prototype,
    events.prototype,
  ];
  return [process.cwd(), events.defaultMaxListeners, ...objects.flatMap(ownValues)];
}

class ProcessState {
  #values = snapshot();
  #resources = process.getActiveResourcesInfo().length;
  /** @type {number | undefined} */
  #heap;

  /** Gives stray timers and operations a moment to end. */
  async isUnchanged() {
    const deadline = natives.now() + SETTLE_MS;
    const pause = () => new Promise((resolve) => natives.setTimeout(() => natives.setImmediate(resolve), POLL_MS));
    while (this.#hasStrays() && natives.now() < deadline) await pause();
    const values = snapshot();
    const heap = process.memoryUsage().heapUsed;
    this.#heap ??= heap;
    return (
      !this.#hasStrays() &&
      heap - this.#heap < MOST_HEAP_GROWTH &&
      values.length === this.#values.length &&
      values.every((value, index) => Object.is(value, this.#values[index]))
    );
  }

  #hasStrays() {
    return process.getActiveResourcesInfo().filter((type) => type !== 'Immediate').length > this.#resources;
  }
}

module.exports = { ProcessState };
