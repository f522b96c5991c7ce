// Installs the controls of time that the plan needs. They share one pace, which the clock follows when it is prompt.
'use strict';
const { installClock, installStopwatches } = require('./clock.js');
const { installOperations } = require('./operations.js');
const { Pace } = require('./pace.js');
const { installStreams } = require('./streams.js');
const { installTimers } = require('./timers.js');

/** @type {import('../trial.js').Install} */
function install(realm, plan, tools) {
  const { setting, probe } = plan;
  const pace = probe || setting.pace ? new Pace(plan, tools.calls) : undefined;
  if (!pace && !setting.clock && !setting.reads) return undefined;
  const clockReads = installClock(realm, plan, tools, pace?.prompt);
  if (!pace) return { trace: () => ({ clockReads }) };
  installStopwatches(realm, tools, pace.prompt);
  installTimers(realm, tools, pace);
  installOperations(realm, tools, pace);
  installStreams(tools, pace);
  return {
    onEnd: (test) => pace.onEnd(test),
    release: () => pace.release(),
    trace: () => ({ clockReads, ...pace.trace() }),
  };
}

module.exports = { install };
