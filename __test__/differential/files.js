// Pieces over files, handles, file streams and computations.
const assert = require('node:assert/strict');
const crypto = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { promisify } = require('node:util');
const zlib = require('node:zlib');
const { outcomeOf, textOf, watch } = require('./events.js');

/** Each step's arguments are spoiled as soon as the call returns. */
function spoiledArguments({ some, pick, word, flip }) {
  const steps = some(1, 3, () => [pick('writeFile', 'appendFile', 'readFile'), word(), pick('hex', 'utf8'), flip()]);
  return async (folder) => {
    const results = [];
    for (const [key, text, encoding, isPromised] of steps) {
      const [url, options] = [pathToFileURL(path.join(folder, 'a')), { encoding }];
      const args = key === 'readFile' ? [url, options] : [url, text, options];
      const ended = isPromised ? fs.promises[key](...args) : promisify(fs[key])(...args);
      url.pathname += '-spoiled';
      options.encoding = 'base64';
      results.push(await ended.catch((error) => error.code));
    }
    return [results, fs.readdirSync(folder).map((name) => [name, fs.readFileSync(path.join(folder, name), 'hex')])];
  };
}

const REFUSALS = [
  (file, done) => fs.readFile(file, 'no-such-encoding', done),
  (file, done) => fs.writeFile(file, 5, done),
  (file, done) => fs.writeFile(file, '', { signal: AbortSignal.abort() }, done),
  (file, done) => fs.access(file, 99, done),
  (file, done) => fs.copyFile(file, file, 'mode', done),
  (file, done) => fs.stat(`${file}\0`, done),
  (file, done) => fs.open(file, 'no-such-flag', done),
  (file, done) => fs.unlink(file, done),
  (_file, done) => fs.fstat(-1, done),
  (_file, done) => fs.close('3', done),
  (_file, done) => zlib.gzip(5, done),
  (_file, done) => crypto.randomBytes(0, done),
  (_file, done) => crypto.pbkdf2('a', 'b', 0, 8, 'sha256', done),
];

function refusals({ some, pick }) {
  const calls = some(3, 6, () => pick(...REFUSALS));
  return async (folder) => {
    const file = path.join(folder, 'missing');
    const outcomes = Promise.all(calls.map((call) => outcomeOf((done) => call(file, done))));
    let hasTurned = false;
    setImmediate(() => (hasTurned = true));
    await assert.rejects(fs.promises.readFile(file, 'no-such-encoding'));
    assert.equal(hasTurned, false, 'a refusal needs no turn of the loop');
    return outcomes;
  };
}

/** `close` waits for what is under way, and refuses what comes after. */
function closedHandle({ some, word, pick }) {
  const text = word().repeat(4);
  const steps = some(1, 3, () => pick('read', 'stat', 'write', 'writev'));
  return async (folder) => {
    const file = path.join(folder, 'a');
    fs.writeFileSync(file, text);
    const handle = await fs.promises.open(file, 'r+');
    const STEPS = {
      read: () => handle.read(Buffer.alloc(4), 0, 4, 0).then(({ buffer }) => String(buffer)),
      stat: () => handle.stat().then((stats) => stats.isFile()),
      write: (at) => handle.write('w', at).then(({ bytesWritten }) => bytesWritten),
      writev(at) {
        const buffers = [Buffer.from('v')];
        const written = handle.writev(buffers, at);
        buffers.pop();
        return written.then(({ bytesWritten }) => bytesWritten);
      },
    };
    const results = Promise.all(steps.map((step, index) => STEPS[step](4 + index)));
    await handle.close();
    return [fs.readFileSync(file, 'utf8'), await results, await handle.stat().catch((error) => error.code)];
  };
}

function writeStream({ some, word, pick }) {
  const [words, ending] = [some(1, 3, word), pick('end', 'destroy')];
  return async (folder) => {
    const file = path.join(folder, 'a');
    const stream = fs.createWriteStream(file);
    const { closed } = watch(stream, ['open', 'finish', 'close']);
    stream.on('error', (error) => assert.equal(error.code, 'ERR_STREAM_DESTROYED'));
    await once(stream, 'ready');
    // The stream is constructed a tick after it is ready.
    await new Promise(setImmediate);
    for (const text of words) stream.write(text);
    stream[ending]();
    return [await closed, fs.readFileSync(file, 'utf8')];
  };
}

function readStream({ word, between, flip }) {
  const [text, size, stopsEarly] = [word().repeat(2), between(4, 12), flip()];
  return async (folder) => {
    const file = path.join(folder, 'a');
    fs.writeFileSync(file, text);
    const stream = fs.createReadStream(file, { highWaterMark: size });
    const [{ closed }, read] = [watch(stream, ['open', 'data', 'end', 'error', 'close']), textOf(stream)];
    if (stopsEarly) stream.once('data', () => process.nextTick(() => stream.destroy()));
    return [await closed, await read];
  };
}

function computation({ word }) {
  const text = word();
  return async () => {
    const [input, options] = [Buffer.from(text), { level: 1 }];
    const [digest, packed] = [crypto.subtle.digest('SHA-256', input), promisify(zlib.deflate)(text, options)];
    input.fill(0);
    options.level = 9;
    return [Buffer.from(await digest), await packed];
  };
}

module.exports = { spoiledArguments, refusals, closedHandle, writeStream, readStream, computation };
