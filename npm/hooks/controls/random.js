// Seeds Math.random, node:crypto, Web Crypto and the generators of `twisters.js`. Libraries that seed themselves from these follow.
'use strict';
const { projectCaller } = require('../stack.js');
const { serveTwisters, twisters } = require('../twisters.js');
const { Generator } = require('./generator.js');

/** @import { Call } from '../calls.js' */
/** @typedef {'math' | 'crypto' | 'uuid7' | `site ${string}`} Family */
/** @typedef {(generator: Generator) => any} Draw */

/** Each file and each test draws from its own streams, so that its values do not depend on what ran before. */
class Streams {
  /** @type {Map<string, Generator>} */
  #generators = new Map();
  scope = '';

  /**
   * @param {number} seed
   * @param {Family} family
   */
  generator(seed, family) {
    const key = `${seed}|${family}|${this.scope}`;
    const generator = this.#generators.get(key) ?? new Generator(key);
    this.#generators.set(key, generator);
    return generator;
  }
}

/** @param {import('../protocol.js').TestId} test */
const scopeOf = (test) => `test|${test.name}|${test.occurrence}`;

/**
 * The bytes that `randomFill` and its kin write to.
 * @param {any[]} args a buffer, then an offset and a size in elements
 */
function filledBytes([buffer, offset, size]) {
  const unit = buffer.BYTES_PER_ELEMENT ?? 1;
  const start = typeof offset === 'number' ? offset * unit : 0;
  const length = typeof size === 'number' ? size * unit : buffer.byteLength - start;
  return new Uint8Array(buffer.buffer ?? buffer, (buffer.byteOffset ?? 0) + start, length);
}

/** @type {import('../trial.js').Install} */
function install(realm, { setting, probe, variation }, { calls, patches }) {
  const { seed } = setting;
  serveTwisters(realm, setting);
  if (seed === undefined && !probe) return undefined;
  const crypto = require('node:crypto');
  const split = variation?.type === 'split' ? variation : undefined;
  const streams = new Streams();
  let fileScope = '';
  patches.keepSources(realm);

  /**
   * Both seeds of a split advance, so that the other sites get the values that they had.
   * @param {number} held
   * @param {Call} call
   * @param {Family} family
   * @param {Draw} draw
   */
  function drawFor(held, call, family, draw) {
    const value = draw(streams.generator(held, family));
    if (split?.other.seed === undefined || split.other.seed === held) return value;
    const other = draw(streams.generator(split.other.seed, family));
    return split.sites.includes(call.site.id) ? other : value;
  }

  /**
   * The real function runs first, so that it checks the arguments and keeps its timing; then its result is replaced.
   * @param {object} object
   * @param {string} what
   * @param {(args: any[]) => Draw} drawOf
   * @param {(real: any, drawn: any, args: any[]) => any} [merge]
   */
  function control(object, what, drawOf, merge = (_real, drawn) => drawn) {
    const [owner, key] = what.split('.');
    const family = owner === 'Math' ? 'math' : key === 'randomUUIDv7' ? 'uuid7' : 'crypto';
    patches.wrap(object, key, (proceed, args) => {
      const call = calls.observe('random', what);
      if (!call || seed === undefined) return proceed();
      const callback = owner === 'crypto' && !key.startsWith('randomUUID') ? args.at(-1) : undefined;
      /** @type {unknown} */
      let drawn;
      // With no bytes to fill, Node calls back before it returns.
      const draw = () => (drawn ??= drawFor(seed, call, family, drawOf(args)));
      /** @type {(error: unknown, real: unknown) => void} */
      const deliver = (error, real) => callback(error, error ? real : merge(real, draw(), args));
      const real = typeof callback === 'function' ? proceed(args.with(-1, deliver)) : proceed();
      draw();
      return real === undefined ? real : merge(real, drawn, args);
    });
  }

  /** @type {(args: any[]) => Draw} */
  const fill = (args) => (generator) => generator.bytes(filledBytes(args).length);
  /** @type {(real: any, drawn: Buffer, args: any[]) => any} */
  const overwrite = (real, drawn, args) => {
    filledBytes(args).set(drawn);
    return real;
  };
  /** @type {(args: any[]) => Draw} */
  const integer = ([first, second]) => {
    const [min, max] = typeof second === 'number' ? [first, second] : [0, first];
    return (generator) => min + Math.floor(generator.fraction() * (max - min));
  };
  const webCrypto = Object.getPrototypeOf(crypto.webcrypto);

  control(realm.Math, 'Math.random', () => (generator) => generator.fraction());
  control(crypto, 'crypto.randomBytes', (args) => (generator) => generator.bytes(Math.floor(args[0])));
  control(crypto, 'crypto.randomInt', integer);
  control(crypto, 'crypto.randomFill', fill, overwrite);
  control(crypto, 'crypto.randomFillSync', fill, overwrite);
  control(
    webCrypto,
    'webcrypto.getRandomValues',
    (args) => fill(args.slice(0, 1)),
    (real, drawn) => overwrite(real, drawn, [real]),
  );
  for (const object of [crypto, webCrypto]) control(object, 'crypto.randomUUID', () => (generator) => generator.uuid());
  // Its own stream leaves the other draws of a seed as they were. The time and the version stay.
  control(
    crypto,
    'crypto.randomUUIDv7',
    () => (generator) => generator.uuid(),
    (real, drawn) => real.slice(0, 15) + drawn.slice(15),
  );
  // Made-up data takes a varying number of draws, and very many. So that another seed for one site leaves the others'
  // values alone, each has its own stream, and every draw's stack is read.
  patches.wrap(twisters, 'word', (proceed) => {
    const caller = projectCaller(false);
    const call = caller && calls.at(caller, 'random', 'random');
    if (!call || seed === undefined) return proceed();
    return drawFor(seed, call, `site ${call.site.id}`, (generator) => Math.floor(generator.fraction() * 2 ** 32));
  });

  return {
    onFile: (file) => (streams.scope = fileScope = `file|${file}`),
    onDraw: () => void (seed !== undefined && streams.generator(seed, 'math').fraction()),
    onBegin: (test) => (streams.scope = scopeOf(test)),
    onEnd: (test) => streams.scope === scopeOf(test) && (streams.scope = fileScope),
  };
}

module.exports = { install };
