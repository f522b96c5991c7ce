// A runner that needs a new process for each trial spends most of it finding and compiling its own modules. An early
// process stores both results, for this diagnosis only. The cache is off before any of the project's tests load.
'use strict';
const fs = require('node:fs');
const Module = require('node:module');
const path = require('node:path');
const v8 = require('node:v8');
const vm = require('node:vm');
const { Patches } = require('../patches.js');

/** @typedef {{ paths: Map<string, string>, code: Map<string, { source: string, cachedData: Buffer }> }} Cache */

const HOOKS = path.dirname(__dirname);
/** A script compiled here cannot import, and has no source map. */
const NEEDS_NODES_COMPILER = /^#!|\bimport\s*\(/;
/** Mocha loads these as it starts, for watching, patterns and reports that a trial seldom has. */
const SELDOM_USED = new Set(['chokidar', 'diff', 'glob', 'he']);
/** Filling the cache slows a process, and the user is waiting for the listing and the first run. */
const UNCACHED_STARTS = 2;
const patches = new Patches();
let save = () => {};

/** @param {string | undefined} file */
const isTooling = (file) => Boolean(file?.includes(`${path.sep}node_modules${path.sep}`) || file?.startsWith(HOOKS));

/**
 * @param {NodeJS.Module} module
 * @param {vm.Script} script
 */
function evaluate(module, script) {
  const resolve = (/** @type {string} */ id, /** @type {unknown} */ options) =>
    /** @type {any} */ (Module)._resolveFilename(id, module, false, options);
  const { cache, extensions, main } = require;
  const ownRequire = Object.assign(module.require.bind(module), { cache, extensions, main, resolve });
  return script
    .runInThisContext()
    .call(module.exports, module.exports, ownRequire, module, module.filename, module.path);
}

/** @param {import('../protocol.js').Brief} brief */
function start({ shared, shortcuts }) {
  // A child that the test forks would inherit the preload.
  process.execArgv.splice(0, 2);
  if (!shortcuts.includes('boot-cache')) return;
  const file = path.join(shared, 'boot-cache');
  const isStored = fs.existsSync(file);
  /** @type {Cache} */
  const cache = isStored ? v8.deserialize(fs.readFileSync(file)) : { paths: new Map(), code: new Map() };
  patches.wrap(Module, '_resolveFilename', (proceed, [request, parent, , options]) => {
    if (options || !isTooling(parent?.filename)) return proceed();
    const key = `${parent.path}\0${request}`;
    if (!cache.paths.has(key)) cache.paths.set(key, proceed());
    return cache.paths.get(key);
  });
  patches.wrap(Module, '_load', (proceed, [request, parent]) => {
    const isMochas = SELDOM_USED.has(request) && parent?.filename?.includes(path.join('node_modules', 'mocha', 'lib'));
    return isMochas ? new Proxy({}, { get: (_nothing, key) => proceed()[key] }) : proceed();
  });
  if (isStored) useCode(cache);
  else if (fs.readdirSync(shared).length >= UNCACHED_STARTS) collectCode(cache, file);
  else fs.writeFileSync(path.join(shared, `started-${process.pid}`), '');
}

/** @param {Cache} cache */
function useCode(cache) {
  patches.wrap(require.extensions, '.js', (proceed, [module, filename]) => {
    const known = cache.code.get(filename);
    return known
      ? evaluate(module, new vm.Script(known.source, { filename, cachedData: known.cachedData }))
      : proceed();
  });
}

/**
 * @param {Cache} cache
 * @param {string} file
 */
function collectCode(cache, file) {
  /** @type {{ filename: string, source: string, script: vm.Script }[]} */
  const compiled = [];
  patches.wrap(Module.prototype, '_compile', (proceed, [body, filename, format], module) => {
    if (format === 'module' || !isTooling(filename) || NEEDS_NODES_COMPILER.test(body)) return proceed();
    const source = Module.wrap(body);
    let script;
    try {
      script = new vm.Script(source, { filename });
    } catch {
      return proceed();
    }
    compiled.push({ filename, source, script });
    return evaluate(module, script);
  });
  save = () => {
    // Taken now, the code includes the functions that have run.
    for (const { filename, source, script } of compiled)
      cache.code.set(filename, { source, cachedData: script.createCachedData() });
    // Other processes may be reading it.
    fs.writeFileSync(`${file}-${process.pid}`, v8.serialize(cache));
    fs.renameSync(`${file}-${process.pid}`, file);
  };
}

function stop() {
  patches.undo();
  save();
}

module.exports = { start, stop };
