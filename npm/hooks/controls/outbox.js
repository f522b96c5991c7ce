// Stands in for the kernel's send buffer: a socket's write succeeds at once, and it is the bytes that travel late.
'use strict';
const { around } = require('../patches.js');

/** Past this, a write waits for its callback, as it does when the kernel's buffer is full. */
const CAPACITY = 64 * 1024;

/** @typedef {{ chunk: string | Uint8Array, encoding: BufferEncoding }} Piece */

/** @param {Piece} piece */
const copyOf = ({ chunk, encoding }) => (typeof chunk === 'string' ? Buffer.from(chunk, encoding) : Buffer.from(chunk));

class Outbox {
  #socket;
  #write;
  /** @type {Set<object>} */
  #holds = new Set();
  /** @type {Buffer[]} */
  #chunks = [];
  #size = 0;
  #isSending = false;
  #isClosing = false;
  /** @type {(() => void) | undefined} a stream has one write, or its end, under way at a time */
  #next;

  /** @param {any} socket */
  constructor(socket) {
    this.#socket = socket;
    this.#write = socket._writeGeneric.bind(socket);
    // Node calls this again for a write that came before the connection.
    around(socket, '_writeGeneric', (proceed, [isMany, data, encoding, callback]) => {
      if (socket.connecting || this.#isEmpty) return proceed();
      if (this.#accept(isMany ? data : [{ chunk: data, encoding }])) return callback();
      return void (this.#next = proceed);
    });
    around(socket, '_final', (proceed) => (this.#isEmpty ? proceed() : void (this.#next = proceed)));
    around(socket, 'destroy', (proceed) => {
      this.#flush();
      return proceed();
    });
    const dispatched = () => Reflect.get(Object.getPrototypeOf(socket), '_bytesDispatched', socket) + this.#size;
    Object.defineProperty(socket, '_bytesDispatched', { get: dispatched, configurable: true });
  }

  get #isEmpty() {
    return this.#holds.size === 0 && this.#chunks.length === 0 && !this.#isSending;
  }

  /**
   * Keeps back what is not yet sent.
   * @returns {() => void} lets it go
   */
  hold() {
    const hold = {};
    this.#holds.add(hold);
    return () => {
      this.#holds.delete(hold);
      this.#send();
    };
  }

  /** @param {Piece[]} pieces */
  #accept(pieces) {
    const size = pieces.reduce((sum, { chunk, encoding }) => sum + Buffer.byteLength(chunk, encoding), this.#size);
    // TLS never completes a write at once, and its handshake may yet fail.
    if (size > CAPACITY || this.#socket.encrypted) return false;
    for (const piece of pieces) this.#chunks.push(copyOf(piece));
    this.#size = size;
    this.#socket._unrefTimer();
    return true;
  }

  #send() {
    if (this.#holds.size > 0 || this.#isSending) return;
    if (this.#chunks.length === 0) {
      const next = this.#next;
      this.#next = undefined;
      return next?.();
    }
    this.#isSending = true;
    this.#size = 0;
    this.#write(false, Buffer.concat(this.#chunks.splice(0)), 'buffer', (/** @type {unknown} */ error) => {
      this.#isSending = false;
      if (error && !this.#isClosing) this.#socket.destroy(error);
      this.#send();
    });
  }

  /** The kernel still sends what it has accepted after a close. */
  #flush() {
    this.#isClosing = true;
    this.#holds.clear();
    this.#send();
    this.#isClosing = false;
  }
}

module.exports = { Outbox };
