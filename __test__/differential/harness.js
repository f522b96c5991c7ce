// Runs a function under the controls, in this process. To the hooks, it is the project's code.
const { syncBuiltinESMExports } = require('node:module');
const path = require('node:path');
const { Anchor } = require('../../npm/hooks/anchor.js');
const { Calls } = require('../../npm/hooks/calls.js');
const { THREAD_POOL } = require('../../npm/hooks/controls/thread-pool.js');
const natives = require('../../npm/hooks/natives.js');
const { Patches } = require('../../npm/hooks/patches.js');

const CONTROLS = ['file-times', 'random', 'time'].map((name) => require(`../../npm/hooks/controls/${name}.js`));
/** Only a hang takes this long. */
const HANG_MS = 30_000;

/**
 * @template T
 * @param {{ probe?: boolean, variation?: object, asNeighbour?: boolean } & object} held the rest is the setting
 * @param {() => T | Promise<T>} program
 * @returns {Promise<{ result: T, trace: import('../../npm/hooks/protocol.js').Trace }>}
 */
async function runUnder({ probe = false, variation = null, asNeighbour = false, ...setting }, program) {
  const tools = { calls: new Calls(path.dirname(__dirname), {}), patches: new Patches(), anchor: new Anchor() };
  if (asNeighbour) tools.calls.neighbour = { name: 'neighbour', file: 'a.js', occurrence: 0 };
  const controls = CONTROLS.flatMap(({ install }) => install(globalThis, { probe, variation, setting }, tools) ?? []);
  syncBuiltinESMExports();
  for (const control of controls) control.onArranged?.();
  if (setting.pace?.delays?.some(({ call }) => call === THREAD_POOL)) {
    tools.calls.isInTarget = true;
    for (const control of controls) control.onBegin?.();
  }
  let watchdog;
  const hang = new Promise((_, reject) => (watchdog = natives.setTimeout(reject, HANG_MS, new Error('it hung'))));
  try {
    const result = await Promise.race([program(), hang]);
    return { result, trace: Object.assign(tools.calls.trace(false), ...controls.map((control) => control.trace?.())) };
  } finally {
    natives.clearTimeout(watchdog);
    for (const control of controls) control.release?.();
    tools.patches.undo();
    syncBuiltinESMExports();
  }
}

module.exports = { runUnder };
