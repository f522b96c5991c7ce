// The numbers behind a seed. Stored replay commands depend on every detail here: it must never change.
'use strict';

/** Chris Doty-Humphrey's sfc32, started from a hash of a key. */
class Generator {
  #state = new Uint32Array([0x9e3779b9, 0x243f6a88, 0xb7e15162, 1]);

  /** @param {string} key */
  constructor(key) {
    for (let index = 0; index < key.length; index++) {
      this.#state[0] ^= key.charCodeAt(index);
      this.#word();
      this.#word();
    }
    for (let round = 0; round < 16; round++) this.#word();
  }

  #word() {
    const state = this.#state;
    const word = (state[0] + state[1] + state[3]++) >>> 0;
    state[0] = state[1] ^ (state[1] >>> 9);
    state[1] = state[2] + (state[2] << 3);
    state[2] = ((state[2] << 21) | (state[2] >>> 11)) + word;
    return word;
  }

  /** In [0, 1), with all 53 bits: libraries scale it up to seed themselves. */
  fraction() {
    return ((this.#word() >>> 5) * 2 ** 26 + (this.#word() >>> 6)) / 2 ** 53;
  }

  /** @param {number} length */
  bytes(length) {
    const bytes = Buffer.alloc(length);
    for (let index = 0; index < length; index++) bytes[index] = this.#word() >>> 24;
    return bytes;
  }

  uuid() {
    const bytes = this.bytes(16);
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    return bytes.toString('hex').replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  }
}

module.exports = { Generator };
