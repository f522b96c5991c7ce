// For a runner that needs a process for each plan.
'use strict';

/**
 * Waits for a plan. Returns with it in this process or, for each that asks, in a fork.
 * @param {import('../channel.js').Channel} channel
 */
function planForThisProcess(channel) {
  const first = channel.blockForPlan();
  if (!first.fork) return first;
  const { Parent } = require('./parent.js');
  return new Parent(channel).serve(first);
}

module.exports = { planForThisProcess };
