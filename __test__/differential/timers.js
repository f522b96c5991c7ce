// Pieces over timers. Node promises an order only between timers of one delay.
const assert = require('node:assert/strict');
const { AsyncLocalStorage } = require('node:async_hooks');
const { once } = require('node:events');
const promises = require('node:timers/promises');

const storage = new AsyncLocalStorage();
const CLEARS = [
  (timer) => clearTimeout(timer),
  (timer) => clearInterval(timer),
  (timer) => clearTimeout(Number(timer)),
  (timer) => timer.close(),
  (timer) => timer.close().refresh(),
  (timer) => (clearTimeout(timer), timer.refresh()),
];

/** The first timer may clear later ones, whose real time has often come by then. */
function sameDelay({ some, between, pick }) {
  const ms = between(0, 4);
  const plans = some(2, 4, () => [pick('keep', 'keep', 'clear now', 'clear later'), pick(...CLEARS)]);
  return async () => {
    const log = [];
    const clearAll = (when) => plans.forEach(([fate, clear], index) => fate === when && clear(timers[index]));
    setTimeout(clearAll, ms, 'clear later');
    function note(index) {
      log.push([index, this === timers[index], storage.getStore()]);
      void Promise.resolve().then(() => log.push('microtask'));
    }
    const timers = plans.map((_, index) => storage.run(index, () => setTimeout(note, ms, index)));
    clearAll('clear now');
    await new Promise((resolve) => setTimeout(resolve, ms));
    return log;
  };
}

function repeats({ between }) {
  const [ms, times] = [between(1, 3), between(1, 3)];
  return async () => {
    const counts = [0, 0, 0];
    await new Promise((resolve) => {
      const interval = setInterval(() => ++counts[0] === times && resolve(clearInterval(interval)), ms);
    });
    await new Promise((resolve) => {
      const timer = setTimeout(() => (++counts[1] === times ? resolve() : timer.refresh()), ms);
    });
    for await (const step of promises.setInterval(ms, 1)) {
      await promises.setTimeout(ms * 2);
      if ((counts[2] += step) === times) break;
    }
    await promises.setTimeout(ms * 2);
    return counts;
  };
}

/** The abort's timer is set first, with the same delay. */
function aborts({ between, pick }) {
  const [ms, how] = [between(1, 4), pick('setTimeout', 'setInterval', 'wait')];
  return async () => {
    const signal = AbortSignal.timeout(ms);
    const WAITS = {
      setTimeout: () => promises.setTimeout(ms, 'slept', { signal }),
      setInterval: () => promises.setInterval(ms, 'ticked', { signal }).next(),
      wait: () => promises.scheduler.wait(ms, { signal }),
    };
    const [outcome] = await Promise.all([
      WAITS[how]().catch((error) => [error.name, error.cause.name]),
      once(signal, 'abort'),
    ]);
    return outcome;
  };
}

/** A real stopwatch moves across any work, and never back. */
function stopwatch({ between }) {
  const ms = between(1, 3);
  return async (folder) => {
    const read = () => [performance.now(), process.hrtime.bigint()];
    let last = read();
    for (const work of [() => require('node:fs').promises.stat(folder), () => promises.setTimeout(ms + 1)]) {
      await work();
      const now = read();
      assert.ok(now[0] > last[0] && now[1] > last[1], `${last} then ${now}`);
      last = now;
    }
  };
}

module.exports = { sameDelay, repeats, aborts, stopwatch };
