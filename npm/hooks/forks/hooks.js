// Tells whether the `beforeAll` hooks of a run are worth a template of their own, and safe to run once for many forks.
'use strict';
const { readFileSync } = require('node:fs');
const natives = require('../natives.js');

/** They must take this long, and this many runs of them as long as loading does. */
const SLOW_MS = 50;
const RUNS_TO_PAY_OFF = 10;
/** What one of Node's threads writes to wake another. */
const WAKE_UP_BYTES = 8;

/** By the kernel's count, which takes in compilers, SQLite and children. It grows with any write but a wake-up. */
function written() {
  try {
    const [, bytes, calls] = /wchar: (\d+).*syscw: (\d+)/s.exec(readFileSync('/proc/self/io', 'latin1')) ?? [];
    return Number(bytes) - WAKE_UP_BYTES * Number(calls);
  } catch {
    return NaN;
  }
}

/** Made as a run begins to load its files. */
class HookWatch {
  #createdAt = natives.now();
  #loadingMs = 0;
  /** @type {{ at: number, written: number } | undefined} */
  #beginning;
  #hasEnded = false;

  get hasBegun() {
    return this.#beginning !== undefined;
  }

  endLoading() {
    this.#loadingMs ||= natives.now() - this.#createdAt;
  }

  /** Just before the hooks. The last call counts. */
  begin() {
    if (!this.#hasEnded) this.#beginning = { at: natives.now(), written: written() };
  }

  /** Before each test. True only before the first, and if the hooks may be shared. */
  end() {
    const beginning = this.#hasEnded ? undefined : this.#beginning;
    this.#hasEnded = true;
    const slowMs = Math.max(SLOW_MS, this.#loadingMs / RUNS_TO_PAY_OFF);
    return beginning !== undefined && natives.now() - beginning.at >= slowMs && written() === beginning.written;
  }
}

module.exports = { HookWatch };
