// Gives each plan a fresh Vitest worker, which its files share if the project's own runs let them.
'use strict';

/** The option for one worker before Vitest 4, by pool. The vm pools give each file a new context. */
const SINGLE_WORKER = /** @type {Record<string, string | undefined>} */ ({
  forks: 'singleFork',
  threads: 'singleThread',
});

/** @type {(config: any, pool: string) => any} */
const optionsOf = (config, pool) => ((config.poolOptions ??= {})[pool] ??= {});

class AsGiven {
  /** @param {unknown[]} specifications */
  sort = (specifications) => specifications;
  shard = this.sort;
}

/**
 * @param {any} vitest
 * @param {boolean} hasPoolOptions as before Vitest 4, where only the root's can turn isolation off
 * @returns {Set<unknown>} the projects whose files share a worker
 */
function arrangeWorkers(vitest, hasPoolOptions) {
  const shares = (/** @type {any} */ { config }) => {
    const single = SINGLE_WORKER[config.pool];
    if (!single) return false;
    if (!hasPoolOptions) return config.isolate === false;
    return vitest.config.poolOptions?.[config.pool]?.isolate === false || config.poolOptions?.[config.pool]?.[single];
  };
  const sharing = new Set(vitest.projects.filter(shares));
  for (const project of vitest.projects) {
    const { config } = project;
    if (!sharing.has(project)) config.isolate = true;
    else if (!hasPoolOptions) config.maxWorkers = 1;
    else optionsOf(config, config.pool)[String(SINGLE_WORKER[config.pool])] = true;
  }
  // Only its memory limit makes these versions replace a vm worker.
  if (hasPoolOptions) for (const pool of ['vmForks', 'vmThreads']) optionsOf(vitest.config, pool).memoryLimit = '1KB';
  vitest.config.sequence.sequencer = AsGiven;
  return sharing;
}

module.exports = { arrangeWorkers };
