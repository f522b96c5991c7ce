// Puts under the pace what streams: sockets (and so HTTP), child processes and file streams.
'use strict';
const { NETWORK_PATIENCE_MS, startWithCallback } = require('./operations.js');

/** @import { Call } from '../calls.js' */
/** @import { Tools } from '../trial.js' */
/** @import { Pace } from './pace.js' */

/** Keeps calls to some methods back, in order, until it opens. */
class Gate {
  /** @type {(() => void)[] | undefined} */
  #waiting = [];

  /**
   * @param {any} object
   * @param {string[]} keys
   */
  guard(object, keys) {
    for (const key of keys) {
      around(object, key, (proceed) => {
        if (!this.#waiting) return proceed();
        this.#waiting.push(proceed);
        return true;
      });
    }
  }

  open() {
    const waiting = this.#waiting ?? [];
    this.#waiting = undefined;
    for (const proceed of waiting) proceed();
  }
}

/**
 * Wraps a method of one short-lived object, which needs no undo.
 * @param {any} object
 * @param {string} key
 * @param {(proceed: (args?: any[]) => any, args: any[]) => any} interceptor
 */
function around(object, key, interceptor) {
  const real = object?.[key];
  if (typeof real !== 'function') return;
  /** @param {any[]} args */
  const value = (...args) => interceptor((changed = args) => Reflect.apply(real, object, changed), args);
  Object.defineProperty(object, key, { value, writable: true, configurable: true });
}

/**
 * @param {Tools} tools
 * @param {Pace} pace
 */
function installStreams({ calls, patches }, pace) {
  /** @type {(opener: Call, what: string) => Call} */
  const onBehalfOf = (opener, what) => calls.at(opener.site.caller, 'operation', what);

  /**
   * One operation runs from a write to the next data that comes back.
   * @param {import('node:net').Socket} socket
   * @param {Call} opener
   */
  function followSocket(socket, opener) {
    /** @type {(() => void) | undefined} */
    let awaitingReply;
    const replied = () => {
      awaitingReply?.();
      awaitingReply = undefined;
    };
    socket.once('close', replied);
    around(socket, 'push', (proceed) => {
      replied();
      return proceed();
    });
    for (const key of ['_write', '_writev']) {
      around(socket, key, (proceed) => {
        if (awaitingReply || !patches.isActive) return proceed();
        /** @param {() => void} done */
        const start = (done) => {
          if (socket.destroyed) done();
          else awaitingReply = done;
          proceed();
        };
        return pace.operation(onBehalfOf(opener, 'socket.write'), start, { patienceMs: NETWORK_PATIENCE_MS });
      });
    }
    const gate = new Gate();
    gate.guard(socket, ['push', '_write', '_writev']);
    /** @param {() => void} done */
    const connect = (done) => {
      if (socket.connecting) socket.once('connect', done).once('close', done);
      else done();
      gate.open();
    };
    pace.operation(opener, connect, { patienceMs: NETWORK_PATIENCE_MS });
  }

  /**
   * Node may report a child's exit before its output.
   * @param {import('node:stream').Readable} output
   * @param {Call} spawner
   */
  function followOutput(output, spawner) {
    const gate = new Gate();
    gate.guard(output, ['push']);
    pace.operation(onBehalfOf(spawner, 'child.stdout.read'), (done) => {
      gate.open();
      done();
    });
  }

  /**
   * The child must exist at once, so it is paused, and what it has already done is kept back.
   * @param {import('node:child_process').ChildProcess & { _handle?: object }} child
   * @param {Call} call
   */
  function followChild(child, call) {
    const { pid } = child;
    if (pid === undefined) return;
    if (child.stdout && !pace.prompt) followOutput(child.stdout, call);
    const gate = new Gate();
    for (const output of [child.stdout, child.stderr]) gate.guard(output, ['push']);
    gate.guard(child._handle, ['onexit']);
    let hasStarted = false;
    let isPaused = false;
    pace.operation(call, (done) => {
      hasStarted = true;
      child.once('close', done);
      if (isPaused) signal(pid, 'SIGCONT');
      gate.open();
    });
    if (!hasStarted && process.platform !== 'win32') isPaused = signal(pid, 'SIGSTOP');
  }

  /**
   * @param {import('node:stream').Stream & { destroyed: boolean }} stream
   * @param {Call} opener
   */
  function followFileStream(stream, opener) {
    const nextCall = () => onBehalfOf(opener, opener.site.what);
    for (const key of ['_construct', '_write', '_writev', '_destroy']) {
      around(stream, key, (proceed, args) =>
        startWithCallback(pace, key === '_construct' ? opener : nextCall(), proceed, args),
      );
    }
    let hasRead = () => {};
    stream.once('close', () => hasRead());
    around(stream, 'push', (proceed) => {
      hasRead();
      return proceed();
    });
    around(stream, '_read', (proceed) =>
      pace.operation(nextCall(), (done) => {
        hasRead = done;
        if (stream.destroyed) done();
        else proceed();
      }),
    );
  }

  /**
   * @param {object} owner
   * @param {string} what
   * @param {(opened: any, call: Call) => void} follow
   * @param {boolean} isMethod it opens its own object, and the project reaches it through other built-ins
   */
  function control(owner, what, follow, isMethod) {
    patches.wrap(owner, what.split('.')[1], (proceed, _args, self) => {
      const call = calls.observe('operation', what, { viaNode: isMethod });
      const result = proceed();
      if (call) follow(isMethod ? self : result, call);
      return result;
    });
  }

  const fs = require('node:fs');
  control(require('node:net').Socket.prototype, 'socket.connect', followSocket, true);
  control(require('node:child_process').ChildProcess.prototype, 'child_process.spawn', followChild, true);
  for (const what of ['fs.createReadStream', 'fs.createWriteStream']) control(fs, what, followFileStream, false);
}

/**
 * @param {number} pid
 * @param {NodeJS.Signals} name
 */
function signal(pid, name) {
  try {
    return process.kill(pid, name);
  } catch {
    // The child has already gone.
    return false;
  }
}

module.exports = { installStreams };
