// Puts among the timers the idle timeouts of the sockets that the project opens, or that its servers accept.
'use strict';
const { projectCaller } = require('../stack.js');
const { adopt } = require('./timers.js');

/** @import { Caller } from '../stack.js' */

/**
 * @param {import('../trial.js').Tools} tools
 * @param {import('./pace.js').Pace} pace
 */
function installSocketTimeouts({ calls, patches }, pace) {
  const { Server, Socket } = require('node:net');
  /** @type {WeakMap<object, Caller>} HTTP sets a timeout later, when the project is no longer on the stack */
  const owners = new WeakMap();

  /** @type {import('../patches.js').Interceptor} */
  const noteOwner = (proceed, _args, self) => {
    const caller = projectCaller(true);
    if (caller) owners.set(self, caller);
    return proceed();
  };
  patches.wrap(Socket.prototype, 'connect', noteOwner);
  patches.wrap(Server.prototype, 'listen', noteOwner);

  patches.wrap(Socket.prototype, 'setTimeout', (proceed, [ms], socket) => {
    const result = proceed();
    if (!ms || socket.destroyed) return result;
    const caller = projectCaller(true) ?? owners.get(socket) ?? owners.get(socket.server);
    const key = Object.getOwnPropertySymbols(socket).find(({ description }) => description === 'timeout');
    const handle = key && socket[key];
    if (caller && handle?._onTimeout) {
      adopt(pace, calls.at(caller, 'timer', 'socket.setTimeout'), handle, 'watchdog');
    }
    return result;
  });
}

module.exports = { installSocketTimeouts };
