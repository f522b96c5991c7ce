// The first preload of a process that may be forked. What it loads, no fork has to.
'use strict';
const { passOn, state, takeFlags } = require('./forks/relay.js');

/** @param {import('./protocol.js').Brief} brief */
function start(brief) {
  if (!takeFlags()) return;
  require('./forks/heritage.js').watch();
  require('./forks/template.js');
  require('./trial.js').loadControls();
  // The clock's control needs it.
  require('node:http');
  // A wrapper, or the runner's own program, may only start the process that runs the tests.
  passOn(brief, state.relay, () => true);
}

module.exports = { start };
