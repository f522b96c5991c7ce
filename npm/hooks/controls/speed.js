// Makes the machine slower for the target, its hooks and the loading of its file: by a fast clock or, where there is
// none, by having the process paused.
'use strict';
const { FastClock, MOST_LEAD_MS } = require('./fast-clock.js');

/** Slow loading and slow hooks must leave the test most of the lead that the clock may gain. */
const LOADING_LEAD_MS = MOST_LEAD_MS / 8;
const HOOKS_LEAD_MS = MOST_LEAD_MS / 2;

/**
 * It waits in the kernel, on the real clock.
 * @param {typeof globalThis} realm
 * @param {import('../patches.js').Patches} patches
 * @param {FastClock} clock
 */
function shortenBlocking(realm, patches, clock) {
  for (const atomics of new Set([realm.Atomics, Atomics])) {
    patches.wrap(atomics, 'wait', (proceed, args) =>
      Number.isFinite(args[3]) ? proceed(args.with(3, clock.realWait(args[3]))) : proceed(),
    );
  }
}

/** @type {import('../trial.js').Install} */
function install(realm, { setting: { pace }, variation }, tools) {
  const { calls, channel, patches, realmName, hasBrowser } = tools;
  if (pace?.mode !== 'slowdown' || hasBrowser) return undefined;
  const mayRunFast = channel.brief.shortcuts.includes('fast-clock') && variation?.type !== 'paused';
  if (!realmName && mayRunFast) tools.fastClock = FastClock.start();
  const clock = tools.fastClock;
  if (clock) shortenBlocking(realm, patches, clock);
  if (realmName) return undefined;

  const { factor } = pace;
  let isOver = false;
  function update() {
    const isSlow = !isOver && !calls.neighbour;
    clock?.run(isSlow ? factor : 1, calls.isInTarget ? MOST_LEAD_MS : HOOKS_LEAD_MS);
    const fastForMs = clock ? (MOST_LEAD_MS - clock.lead()) / (factor - 1) : 0;
    channel.emit({ type: 'pauses', afterMs: isSlow && (calls.isInTarget || !clock) ? fastForMs : null });
  }
  function end() {
    isOver = true;
    update();
  }
  clock?.run(factor, LOADING_LEAD_MS);
  return {
    onArranged: update,
    onBegin: update,
    onEnd: update,
    onResult: end,
    release: end,
    // A clock cannot be put back.
    settle: async () => !clock,
  };
}

module.exports = { install };
