// Vitest compiles a module into a function, and gives it `import()` as one of its arguments.
'use strict';
const vm = require('node:vm');
const { modules } = require('../../controls/imports.js');
const { Patches } = require('../../patches.js');

const DYNAMIC_IMPORT = '__vite_ssr_dynamic_import__';
const PARAMETERS = /^(?:['"]use strict['"];)?\s*async \(([^)]*)\)/;

function followImports() {
  const patches = new Patches();
  for (const key of ['runInThisContext', 'runInContext']) {
    patches.wrap(vm, key, (proceed, [code]) => {
      const compiled = proceed();
      const index = PARAMETERS.exec(code)?.[1].split(',').indexOf(DYNAMIC_IMPORT) ?? -1;
      if (index < 0 || !code.includes(`${DYNAMIC_IMPORT}(`)) return compiled;
      return (/** @type {any[]} */ ...args) => {
        const load = (/** @type {unknown[]} */ ...request) => modules.import(() => args[index](...request));
        return compiled(...args.with(index, load));
      };
    });
  }
}

module.exports = { followImports };
