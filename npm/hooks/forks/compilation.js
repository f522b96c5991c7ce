// V8 compiles a function at its first call, which each fork would do anew. So a parent compiles all that it loads.
'use strict';
const Module = require('node:module');
const { setFlagsFromString } = require('node:v8');
const vm = require('node:vm');
const { Patches } = require('../patches.js');
const { isProjectFile } = require('../stack.js');

const patches = new Patches();
let isEager = false;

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
  setEager(!isProjectFile(String(file)));
  try {
    return compile();
  } finally {
    setEager(before && patches.isActive);
  }
}

function compileEagerly() {
  setFlagsFromString('--no-flush-bytecode');
  setEager(true);
  patches.wrap(Module.prototype, '_compile', (proceed, [, file]) => compiling(file, proceed));
  patches.wrap(vm, 'compileFunction', (proceed, [, , options]) => compiling(options?.filename, proceed));
  patches.wrapClass(vm, 'Script', (construct, [, options]) => compiling(options?.filename, construct));
}

/** For a fork that loads for itself alone. */
function compileLazily() {
  patches.isActive = false;
  setEager(false);
}

module.exports = { compileEagerly, compileLazily };
