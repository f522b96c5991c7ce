// V8 compiles a function at its first call, which each fork would do anew. So a parent compiles all that it loads.
'use strict';
const Module = require('node:module');
const { setFlagsFromString } = require('node:v8');
const vm = require('node:vm');
const { Patches } = require('../patches.js');
const { isProjectFile } = require('../stack.js');

const patches = new Patches();
let isEager = false;
let preloads = '';

/** @param {boolean} wanted */
function setEager(wanted) {
  if (wanted !== isEager) setFlagsFromString(wanted ? '--no-lazy' : '--lazy');
  isEager = wanted;
}

/**
 * But for the project's own files: a function that is compiled early loses the name that `exports.sleep =` gave it.
 * @param {unknown} file
 * @param {() => unknown} compile
 */
function compiling(file, compile) {
  const before = isEager;
  setEager(String(file).startsWith(preloads) || !isProjectFile(String(file)));
  try {
    return compile();
  } finally {
    setEager(before && patches.isActive);
  }
}

/**
 * In a process that was started with `--no-lazy`.
 * @param {string} commons the folder that holds the preloads, which are not the project's
 */
function compileEagerly(commons) {
  [isEager, preloads] = [true, commons];
  // With no thread to do it on, each fork would stop to optimise what its parent had made nearly hot. Later V8s lack the flag.
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=1000000');
  patches.wrap(Module.prototype, '_compile', (proceed, [, file]) => compiling(file, proceed));
  patches.wrap(vm, 'compileFunction', (proceed, [, , options]) => compiling(options?.filename, proceed));
  patches.wrapClass(vm, 'Script', (construct, [, options]) => compiling(options?.filename, construct));
}

/** For a process whose forks load for themselves alone. */
function compileLazily() {
  patches.isActive = false;
  setEager(false);
}

module.exports = { compileEagerly, compileLazily };
