// Pieces over immediates, messages, animation frames, imports, blocking children and the thread pool.
const childProcess = require('node:child_process');
const crypto = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { promisify } = require('node:util');
const { modules } = require('../../npm/hooks/controls/imports.js');

/** Tasks of one kind run in the order asked for, and the first may cancel later ones. */
const inOrder =
  (ask, cancel) =>
  ({ some, pick }) => {
    const fates = some(2, 4, () => pick('keep', 'keep', 'cancel now', 'cancel later'));
    return async () => {
      const log = [];
      const cancelAll = (when) => fates.forEach((fate, index) => fate === when && cancel(handles[index]));
      ask(() => cancelAll('cancel later'));
      const handles = fates.map((_, index) => ask(() => log.push(index)));
      cancelAll('cancel now');
      await new Promise((resolve) => ask(resolve));
      return log;
    };
  };

// As a DOM library has them: all that wait are run from one timer.
const waiting = new Map();
let frameCount = 0;
globalThis.cancelAnimationFrame = (handle) => void waiting.delete(handle);
globalThis.requestAnimationFrame = (callback) => {
  const drawAll = () => waiting.forEach((draw, handle) => waiting.delete(handle) && draw(performance.now()));
  if (waiting.size === 0) setTimeout(drawAll, 2);
  waiting.set(++frameCount, callback);
  return frameCount;
};

const immediates = inOrder(
  (task) => setImmediate(task),
  (handle) => clearImmediate(handle),
);
const frames = inOrder(
  (task) => requestAnimationFrame(task),
  (handle) => cancelAnimationFrame(handle),
);

/** A message is copied as it is posted, and comes before the port closes. */
function messages({ some, word }) {
  const words = some(1, 3, word);
  return async () => {
    const [{ port1, port2 }, received, message] = [new MessageChannel(), [], {}];
    port2.on('message', (it) => received.push(it));
    for (message.word of words) port1.postMessage(message);
    port1.close();
    await once(port2, 'close');
    return received;
  };
}

/** A message can be taken as soon as it is posted. */
function takenMessages({ word }) {
  const sent = word();
  return async () => {
    const { port1, port2 } = new MessageChannel();
    port1.postMessage(sent);
    const taken = require('node:worker_threads').receiveMessageOnPort(port2);
    port1.close();
    return taken;
  };
}

/** Its promise waits its turn among the callbacks. */
function promisedImmediates({ flip }) {
  const isYield = flip();
  return async () => {
    const [log, timers] = [[], require('node:timers/promises')];
    setImmediate(() => log.push('first'));
    await (isYield ? timers.scheduler.yield() : timers.setImmediate());
    return [...log];
  };
}

function imports({ flip, word }) {
  const [isThere, value] = [flip(), word()];
  return async (folder) => {
    const file = path.join(folder, 'module.mjs');
    if (isThere) fs.writeFileSync(file, `export default '${value}';`);
    const load = () => modules.import(() => import(require('node:url').pathToFileURL(file)));
    const [first, second] = await Promise.allSettled([load(), load()]);
    return [first.value?.default, first.value === second.value, first.reason?.code];
  };
}

function blockingChild({ between, word }) {
  const [input, code] = [word(), between(0, 2)];
  return async () => {
    const { status, stdout } = childProcess.spawnSync(`echo ${input}&& exit ${code}`, {
      shell: true,
      encoding: 'utf8',
    });
    return [status, stdout];
  };
}

function poolWork({ some, word }) {
  const words = some(1, 5, word);
  return () => Promise.all(words.map((it) => promisify(crypto.pbkdf2)(it, 'salt', 1, 8, 'sha256')));
}

/** A later write never has an earlier time, and an old time is left alone. */
function fileTimes({ flip, between }) {
  const [bigint, oldSeconds] = [flip(), between(1, 1e9)];
  return async (folder) => {
    const file = path.join(folder, 'file');
    fs.writeFileSync(file, 'a');
    const first = fs.statSync(file, { bigint });
    await fs.promises.appendFile(file, 'b');
    const second = await fs.promises.stat(file, { bigint });
    fs.utimesSync(file, oldSeconds, oldSeconds);
    const old = await promisify(fs.stat)(file, { bigint });
    const agrees = Math.abs(second.mtime - Number(second.mtimeMs)) <= 1;
    return [first.mtimeMs <= second.mtimeMs, agrees, typeof second.mtimeMs, second.size, old.mtime];
  };
}

module.exports = {
  immediates,
  promisedImmediates,
  frames,
  messages,
  takenMessages,
  imports,
  blockingChild,
  poolWork,
  fileTimes,
};
