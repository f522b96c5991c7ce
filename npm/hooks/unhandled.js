// Sees errors that nothing caught. Adding a listener would change what Node and the runner do with them.
'use strict';
const { projectCaller } = require('./stack.js');

const EVENTS = new Set(['uncaughtException', 'unhandledRejection']);

/**
 * An error that the project listens for is handled.
 * @param {import('./patches.js').Patches} patches
 * @param {(error: unknown) => void} report
 */
function onUnhandledError(patches, report) {
  const projects = new WeakSet();
  for (const method of ['on', 'addListener', 'prependListener']) {
    patches.wrap(process, method, (proceed, [event, listener]) => {
      const result = proceed();
      if (EVENTS.has(event) && projectCaller(true)) projects.add(listener);
      return result;
    });
  }
  patches.wrap(process, 'emit', (proceed, [event, error]) => {
    if (EVENTS.has(event) && !process.rawListeners(event).some((listener) => projects.has(listener))) report(error);
    return proceed();
  });
}

module.exports = { onUnhandledError };
