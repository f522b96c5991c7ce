// Opens up the Mersenne Twisters of faker, chance and casual, so that one which seeded itself is a random source like any
// other. Their objects are private, and ES modules cannot be patched, so calls are added to their code as it loads.
'use strict';
const fs = require('node:fs');
const vm = require('node:vm');
const natives = require('./natives.js');
const { Patches, originalOf } = require('./patches.js');
const { projectCaller } = require('./stack.js');

const PACKAGE = /^.*[\\/]node_modules[\\/](mersenne-twister|chance|faker|@faker-js[\\/]faker)[\\/](?=.*\.[cm]?js$)/;
const KEY = 'flakerad.twisters';
const HOOK = `globalThis[Symbol.for('${KEY}')]`;

/** The last step of a draw is `y ^ (y >>> 18)`. */
const DRAW = /(?<=\b(\w+)\s*\^=?\s*\(?)\1\s*>>>\s*18\b/g;
/** The two ways that a generator takes a seed. */
const SEEDING = /\binit_?(?:seed|genrand)\s*(?:=\s*function\s*)?\(\w+\)\s*\{/gi;
const NEW_STATE = /\bthis\.states=(?!\w+\(this\.states\))/g;
/** The seeds that these packages make up, each for a seeding that comes at once. */
const SEED_OF_DATE = /(?<=seed = |init_?genrand\()(?:new Date\(\)|\(new Date\))\.getTime\(\)/gi;
const SEED_OF_MATH = /Math\.random\(\)(?=\*(?:Number\.MAX_SAFE_INTEGER|\(2\*\*53-1\)|Math\.pow\(10,13\)))/g;
/** `faker.seed()` returns the seed that it makes up, and the test may use that again. So it stays an ordinary draw. */
const TOLD_SEED = /\bseed\((\w+)=(?:\w+\(\)|Math\.ceil\(Math\.random\(\)\*Number\.MAX_SAFE_INTEGER\))\)\{/g;

/** Stored witnesses have smaller seeds, or only a clock. Under those a generator seeds itself, so they fail as they did. */
const FIRST_SEED = 1_000_000;

const BUILT_IN = /^function (Date|random)\(\) \{ \[native code\]/;

/** @type {Set<string>} the folders of packages whose generator was recognised. The others' seeds must stay in sight. */
const opened = new Set();
/** @type {WeakSet<object>} */
const selfSeeded = new WeakSet();
let [isServing, isSeedMadeUp] = [false, false];

const twisters = {
  /** What controls replace. A fork has its own values of this, where it would share a generator's state. */
  word: () => Math.floor(natives.random() * 2 ** 32),

  /**
   * No control sees this read, since nothing will depend on it.
   * @param {Function} source `Date` or `Math.random`
   * @param {string} folder
   * @returns {number | undefined} nothing where the test has mocked the source, and so has chosen the seed
   */
  makeUpSeed(source, folder) {
    isSeedMadeUp = isServing && opened.has(folder) && BUILT_IN.test(natives.sourceOf(originalOf(source)));
    if (!isSeedMadeUp) return undefined;
    return source.name === 'Date' ? natives.dateNow() : natives.random();
  },

  /** @param {object} generator */
  onSeed(generator) {
    selfSeeded[isSeedMadeUp ? 'add' : 'delete'](generator);
    isSeedMadeUp = false;
  },

  /**
   * @param {object} generator
   * @param {number} y
   * @returns {number | undefined} what turns `y` into our word
   */
  mask: (generator, y) => (selfSeeded.has(generator) ? y ^ twisters.word() : undefined),
};

/**
 * Adds no line.
 * @param {any} source
 * @param {unknown} file a path or a URL
 */
function open(source, file) {
  const folder = PACKAGE.exec(String(file))?.[0];
  if (!folder) return source;
  let code = String(source);
  if (code.includes(KEY)) return source;
  if (code.search(DRAW) >= 0 && (code.search(SEEDING) >= 0 || code.search(NEW_STATE) >= 0)) {
    opened.add(folder);
    code = code
      .replace(DRAW, `(${HOOK}?.mask(this,$1)??$&)`)
      .replace(SEEDING, `$&${HOOK}?.onSeed(this);`)
      .replace(NEW_STATE, `this[(${HOOK}?.onSeed(this),'states')]=`);
  }
  code = code
    .replace(TOLD_SEED, 'seed($1=Math.ceil(Number.MAX_SAFE_INTEGER*Math.random())){')
    .replace(SEED_OF_DATE, `(${HOOK}?.makeUpSeed(Date,${JSON.stringify(folder)})??$&)`)
    .replace(SEED_OF_MATH, `(${HOOK}?.makeUpSeed(Math.random,${JSON.stringify(folder)})??$&)`);
  return typeof source === 'string' ? code : Buffer.from(code);
}

/** Once in a thread, before the project loads. */
function openTwisters() {
  const patches = new Patches();
  // Node's loaders read with these. The project gets a file as it is.
  /** @type {(file: unknown) => boolean} */
  const isLoading = (file) =>
    (typeof file === 'string' || file instanceof URL) && PACKAGE.test(String(file)) && !projectCaller(false);
  patches.wrap(fs, 'readFileSync', (proceed, [file]) => (isLoading(file) ? open(proceed(), file) : proceed()));
  patches.wrap(fs.promises, 'readFile', (proceed, [file]) =>
    isLoading(file) ? proceed().then((/** @type {unknown} */ source) => open(source, file)) : proceed(),
  );
  // Jest compiles with these.
  /** @type {(proceed: (args: any[]) => any, args: any[]) => any} */
  const compile = (proceed, [source, ...rest]) =>
    proceed([open(source, rest.at(-1)?.filename ?? rest.at(-1)?.identifier), ...rest]);
  patches.wrap(vm, 'compileFunction', compile);
  for (const name of ['Script', 'SourceTextModule']) if (name in vm) patches.wrapClass(vm, name, compile);
}

/**
 * @param {typeof globalThis} realm in which they may be loaded
 * @param {import('./protocol.js').Setting} setting
 */
function serveTwisters(realm, { seed, clock }) {
  isServing = seed === undefined ? clock === undefined : seed >= FIRST_SEED;
  for (const global of [realm, globalThis])
    Reflect.defineProperty(global, Symbol.for(KEY), { value: twisters, configurable: true });
}

module.exports = { openTwisters, serveTwisters, twisters };
