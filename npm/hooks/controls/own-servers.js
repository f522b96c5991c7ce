// Tells when a request has reached a server of this process, which then needs the prompt machine to answer it.
'use strict';
const { subscribe, unsubscribe } = require('node:diagnostics_channel');

/** @import { Socket } from 'node:net' */

const ACCEPTED = 'net.server.socket';

class OwnServers {
  /** @type {Set<Socket>} */
  #sockets = new Set();

  /** @param {import('../patches.js').Patches} patches */
  constructor(patches) {
    const accept = (/** @type {any} */ { socket }) => void this.#sockets.add(socket);
    subscribe(ACCEPTED, accept);
    patches.onUndo(() => unsubscribe(ACCEPTED, accept));
  }

  /**
   * Just before a request is sent.
   * @returns {() => boolean} whether a server has read it, and has yet to write
   */
  watch = () => {
    for (const socket of this.#sockets) if (socket.destroyed) this.#sockets.delete(socket);
    const before = new Map([...this.#sockets].map((socket) => [socket, [socket.bytesRead, socket.bytesWritten]]));
    const owesAnswer = (/** @type {Socket} */ socket) => {
      const [read, written] = before.get(socket) ?? [0, 0];
      return !socket.destroyed && socket.bytesRead > read && socket.bytesWritten === written;
    };
    /** @type {Socket | undefined} */
    let serving;
    return () => Boolean((serving ??= [...this.#sockets].find(owesAnswer)) && owesAnswer(serving));
  };
}

module.exports = { OwnServers };
