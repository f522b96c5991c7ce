// What the pages are busy with: the requests and short timers that a prompt test waits for.
'use strict';
const natives = require('../../natives.js');

/** For one thing, since the test itself may be holding it back. */
const PATIENCE_MS = 1000;
const MOST_SETTLING_MS = 1500;
const MOST_TURN_MS = 200;
/** For the page to read a response, and act on it. */
const CALM_MS = 12;

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => natives.setTimeout(resolve, ms));

/** In the page. A message comes after the tasks that wait, and no fake clock holds it. */
const takeTurn = () =>
  new Promise((resolve) => {
    const { port1, port2 } = /** @type {any} */ (new MessageChannel());
    port1.addEventListener('message', () => resolve(undefined));
    port1.start();
    port2.postMessage(0);
  });

class Activity {
  /** @type {Map<unknown, { since: number, isAwaited: boolean }>} */
  #pending = new Map();
  #changedAt = natives.now();

  /**
   * @param {unknown} work
   * @param {boolean} isAwaited
   */
  begin(work, isAwaited) {
    this.#pending.set(work, { since: natives.now(), isAwaited });
    this.stir();
  }

  /** @param {unknown} work */
  end(work) {
    if (this.#pending.delete(work)) this.stir();
  }

  stir() {
    this.#changedAt = natives.now();
  }

  forget() {
    this.#pending.clear();
  }

  /** @param {number} now */
  idleMs(now) {
    return this.#pending.size > 0 ? 0 : now - this.#changedAt;
  }

  /** @param {unknown} work */
  async over(work) {
    while (this.#isAwaited(work)) await sleep(2);
  }

  /** @param {unknown} work */
  #isAwaited(work) {
    const { isAwaited, since = 0 } = this.#pending.get(work) ?? {};
    return isAwaited && natives.now() - since < PATIENCE_MS;
  }

  /**
   * @param {any} page
   * @param {number} mostMs
   */
  async nextFrame(page, mostMs) {
    const drawn = page.mainFrame().evaluate('new Promise((resolve) => requestAnimationFrame(resolve))');
    await Promise.race([drawn.catch(() => {}), sleep(mostMs + MOST_TURN_MS)]);
  }

  /** @param {any} page */
  async settle(page) {
    const deadline = natives.now() + MOST_SETTLING_MS;
    for (let before; before !== this.#changedAt && natives.now() < deadline;) {
      for (const work of this.#pending.keys()) if (natives.now() < deadline) await this.over(work);
      before = this.#changedAt;
      // A page with a dialog open takes no turn.
      const turn = page.mainFrame().evaluate(takeTurn);
      await Promise.race([turn.catch(() => {}), sleep(MOST_TURN_MS)]);
      await sleep(CALM_MS);
    }
  }
}

module.exports = { Activity, sleep };
