// Puts `import()` under the pace, for a runner whose hook can send each one through `modules`.
'use strict';
const { Operations } = require('./operations.js');

const modules = {
  /** @param {() => Promise<unknown>} load */
  import: (load) => load(),
};

/**
 * @param {import('../trial.js').Tools} tools
 * @param {import('./pace.js').Pace} pace
 * @returns {() => void} starts it. An import as the file loads is part of the loading.
 */
function installImports(tools, pace) {
  const operations = new Operations(tools, pace);
  let hasLoaded = false;
  tools.patches.wrap(modules, 'import', (proceed) => {
    const call = hasLoaded && tools.calls.observe('operation', 'import');
    return call ? operations.withPromise(call, proceed) : proceed();
  });
  return () => (hasLoaded = true);
}

module.exports = { installImports, modules };
