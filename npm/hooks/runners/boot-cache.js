// A runner that needs a new process for each trial spends most of it finding and compiling its own modules. The first
// process stores both results, for this diagnosis only. The cache is off before any of the project's tests load.
'use strict';
const fs = require('node:fs');
const Module = require('node:module');
const path = require('node:path');
const v8 = require('node:v8');
const vm = require('node:vm');
const { Patches } = require('../patches.js');

/** @typedef {{ paths: Map<string, string>, code: Map<string, Buffer> }} Cache */

const HOOKS = path.dirname(__dirname);
/** A script compiled here cannot import, and has no source map. */
const NEEDS_NODES_COMPILER = /^#!|\bimport\s*\(/;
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

/** @param {{ shared: string }} worker */
function start({ shared }) {
  // A child that the test forks would inherit the preload.
  process.execArgv.splice(0, 2);
  const file = path.join(shared, 'boot-cache');
  const isStored = fs.existsSync(file);
  /** @type {Cache} */
  const cache = isStored ? v8.deserialize(fs.readFileSync(file)) : { paths: new Map(), code: new Map() };
  /** @type {Map<string, vm.Script>} */
  const scripts = new Map();

  patches.wrap(Module, '_resolveFilename', (proceed, [request, parent, , options]) => {
    if (options || !isTooling(parent?.filename)) return proceed();
    const key = `${parent.path}\0${request}`;
    if (!cache.paths.has(key)) cache.paths.set(key, proceed());
    return cache.paths.get(key);
  });
  patches.wrap(Module.prototype, '_compile', (proceed, [source, filename, format], module) => {
    if (format === 'module' || !isTooling(filename) || NEEDS_NODES_COMPILER.test(source)) return proceed();
    try {
      scripts.set(filename, new vm.Script(Module.wrap(source), { filename, cachedData: cache.code.get(filename) }));
    } catch {
      return proceed();
    }
    return evaluate(module, /** @type {vm.Script} */ (scripts.get(filename)));
  });
  if (isStored) return;
  save = () => {
    for (const [filename, script] of scripts) cache.code.set(filename, script.createCachedData());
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
