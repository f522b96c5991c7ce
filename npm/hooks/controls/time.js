// Installs the controls of time that the plan needs. They share one pace, which the clock follows when it is prompt.
'use strict';
const { installChildren } = require('./children.js');
const { installClock, installStopwatches } = require('./clock.js');
const { installComputations } = require('./computations.js');
const { installFetch } = require('./fetch.js');
const { installFiles } = require('./files.js');
const { installFrames } = require('./frames.js');
const { installImmediates, installMessages } = require('./immediates.js');
const { installImports } = require('./imports.js');
const { Pace } = require('./pace.js');
const { installSocketTimeouts } = require('./socket-timeouts.js');
const { installSockets } = require('./sockets.js');
const { THREAD_POOL, fillThreadPool } = require('./thread-pool.js');
const { installThreads } = require('./threads.js');
const { installTimers } = require('./timers.js');

/** @type {import('../trial.js').Install} */
function install(realm, plan, tools) {
  const { setting, probe } = plan;
  // A slowdown would multiply what following the calls costs.
  const isOnlySlow = setting.pace?.mode === 'slowdown' && !plan.round && !tools.hasBrowser;
  const isPaced = probe || (setting.pace && !isOnlySlow) || setting.linger;
  // A held clock follows the timers until it runs.
  const pace = isPaced || setting.clock ? new Pace(plan, tools) : undefined;
  if (!pace && !setting.reads && !plan.shift) return undefined;
  tools.patches.keepSources(realm);
  const clock = installClock(realm, plan, tools, pace);
  const onBegin = () => clock.run();
  if (pace) installTimers(realm, tools, pace);
  if (!pace || !isPaced) return { onBegin, onTurn: () => clock.forget(), trace: () => ({ clockReads: clock.reads }) };
  installStopwatches(realm, tools, pace);
  installFrames(realm, tools, pace);
  installFiles(tools, pace);
  installComputations(tools, pace);
  installFetch(realm, tools, pace);
  installSockets(tools, pace);
  installSocketTimeouts(tools, pace);
  installChildren(tools, pace);
  installThreads(tools, pace);
  installImmediates(realm, tools, pace);
  installMessages(realm, tools, pace);
  /** @type {(() => void) | undefined} */
  let releasePool;
  return {
    leftovers: pace.leftovers,
    onArranged: installImports(tools, pace),
    onBegin() {
      onBegin();
      const ms = pace.delayOf('late', { id: THREAD_POOL });
      if (ms > 0 && tools.calls.isInTarget) releasePool = fillThreadPool(tools, ms);
    },
    onTurn(test) {
      clock.forget();
      pace.turnTo(test);
    },
    onEnd: (test) => pace.onEnd(test),
    release() {
      releasePool?.();
      pace.release();
    },
    trace: () => ({ clockReads: clock.reads, ...pace.trace() }),
  };
}

module.exports = { install };
