// Puts the sockets that the project opens, and so HTTP, under the pace.
'use strict';
const { around } = require('../patches.js');
const { carryChunks } = require('./chunks.js');
const { Lane } = require('./lane.js');
const { Outbox } = require('./outbox.js');

/** @import { Socket } from 'node:net' */
/** @import { Call } from '../calls.js' */
/** @import { Tools } from '../trial.js' */
/** @import { Pace } from './pace.js' */

/**
 * One operation runs from a write to the next data that comes back.
 * @param {Socket} socket
 * @param {Outbox} outbox
 * @param {() => Call | undefined} nextCall
 * @param {Pace} pace
 */
function followWrites(socket, outbox, nextCall, pace) {
  /** @type {(() => void) | undefined} */
  let end;
  let isSent = false;
  const stopWaiting = () => {
    end?.();
    end = undefined;
  };
  socket.on('close', stopWaiting);
  around(socket, 'push', (proceed) => {
    if (isSent) stopWaiting();
    return proceed();
  });
  for (const key of ['_write', '_writev']) {
    around(socket, key, (proceed) => {
      const call = end ? undefined : nextCall();
      if (!call) return proceed();
      isSent = false;
      const letGo = outbox.hold();
      const start = () => {
        isSent = true;
        letGo();
      };
      end = pace.request(call, start);
      return proceed();
    });
  }
}

/**
 * @param {Socket} socket
 * @param {() => Call | undefined} nextCall
 * @param {Pace} pace
 */
function inboxOf(socket, nextCall, pace) {
  const inbox = new Lane();
  carryChunks(socket, inbox, nextCall, pace);
  // A reset comes after the data that was read before it.
  around(socket, 'destroy', (proceed, [error]) => {
    if (error?.syscall === 'read') inbox.pass(proceed);
    else proceed();
    return socket;
  });
  return inbox;
}

/**
 * @param {Tools} tools
 * @param {Pace} pace
 */
function installSockets({ calls, patches, realmName }, pace) {
  /** @type {WeakMap<Socket, { opener: Call, inbox: Lane, outbox: Outbox | undefined }>} a socket can connect again */
  const followed = new WeakMap();

  /**
   * @param {Socket} socket
   * @param {Call} opener
   */
  function follow(socket, opener) {
    // Another realm may end at any time, and the kernel would still send what it had written.
    const outbox = realmName ? undefined : new Outbox(socket);
    const next = (/** @type {string} */ what) => () =>
      patches.isActive ? calls.at(state.opener.site.caller, 'operation', what) : undefined;
    if (outbox) followWrites(socket, outbox, next('socket.write'), pace);
    const state = { opener, outbox, inbox: inboxOf(socket, next('socket.chunk'), pace) };
    followed.set(socket, state);
    return state;
  }

  patches.wrap(require('node:net').Socket.prototype, 'connect', (proceed, _args, socket) => {
    const call = calls.observe('operation', 'socket.connect', { viaNode: true });
    const result = proceed();
    if (!call) return result;
    const state = followed.get(socket) ?? follow(socket, call);
    state.opener = call;
    const holds = [state.outbox?.hold(), state.inbox.hold()];
    /** @param {() => void} end */
    const start = (end) => {
      if (socket.connecting) socket.once('connect', end).once('close', end);
      else end();
      for (const letGo of holds) letGo?.();
    };
    pace.request(call, start);
    return result;
  });
}

module.exports = { installSockets };
