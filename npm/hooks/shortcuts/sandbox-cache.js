// Jest compiles every module again for each sandbox, its own included. V8 can reuse the first result.
'use strict';
const vm = require('node:vm');
const { Patches } = require('../patches.js');

/** Cached code loses its link to the loader that `import()` needs. */
const IMPORTS = /\bimport\s*\(/;

function cacheSandboxCode() {
  /** @type {Map<string, { source: string, cachedData: Buffer | undefined }>} */
  const compiled = new Map();
  new Patches().wrap(vm, 'compileFunction', (proceed, [source, parameters, options]) => {
    if (!options?.parsingContext || !options.filename) return proceed();
    const key = `${options.filename} ${parameters}`;
    const known = compiled.get(key);
    if (known?.source === source) return proceed([source, parameters, { ...options, cachedData: known?.cachedData }]);
    const result = proceed([source, parameters, { ...options, produceCachedData: !IMPORTS.test(source) }]);
    compiled.set(key, { source, cachedData: result.cachedData });
    return result;
  });
}

module.exports = { cacheSandboxCode };
