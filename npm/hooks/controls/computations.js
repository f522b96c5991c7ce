// Puts zlib, crypto and DNS lookups under the pace. They change nothing outside, so they only report late,
// except that a stream starts late on a chunk.
'use strict';
const { around } = require('../patches.js');
const { projectCaller } = require('../stack.js');
const { Operations, asyncTwins } = require('./operations.js');

const ASYNC_CRYPTO = ['randomBytes', 'randomInt', 'sign', 'verify'];

/** A chunk is not done until its output has been read, and the reader may be waiting for its own turn. */
const STREAM_PATIENCE_MS = 50;

/**
 * `CompressionStream` and `DecompressionStream` are made of these too.
 * @param {import('../trial.js').Tools} tools
 * @param {import('./pace.js').Pace} pace
 */
function installZlibStreams({ calls, patches }, pace) {
  const zlib = require('node:zlib');
  for (const key of Object.keys(zlib).filter((name) => name.startsWith('create'))) {
    patches.wrap(zlib, key, (create) => {
      const [caller, stream] = [projectCaller(true), create()];
      if (!caller) return stream;
      around(stream, '_transform', (proceed, [chunk, encoding, callback]) => {
        if (!patches.isActive) return proceed();
        const { writableLength, writableEnded } = stream;
        /** @param {() => void} end */
        const start = (end) => {
          // Zlib finishes the stream with a chunk that it takes for the last, which the wait must not make of this one.
          Object.defineProperty(stream, 'writableLength', {
            value: writableEnded ? writableLength : -1,
            configurable: true,
          });
          try {
            proceed([chunk, encoding, (/** @type {unknown} */ error) => (end(), callback(error))]);
          } finally {
            delete stream.writableLength;
          }
        };
        return void pace.operation(calls.at(caller, 'operation', 'zlib.transform'), start, {
          patienceMs: STREAM_PATIENCE_MS,
        });
      });
      return stream;
    });
  }
}

/**
 * @param {import('../trial.js').Tools} tools
 * @param {import('./pace.js').Pace} pace
 */
function installComputations(tools, pace) {
  const crypto = require('node:crypto');
  const dns = require('node:dns');
  const zlib = require('node:zlib');
  const subtle = Object.getPrototypeOf(crypto.webcrypto.subtle);
  const operations = new Operations(tools, pace);
  operations.controlCallbacks(zlib, 'zlib.', asyncTwins(zlib));
  installZlibStreams(tools, pace);
  operations.controlCallbacks(crypto, 'crypto.', [...asyncTwins(crypto), ...ASYNC_CRYPTO]);
  operations.controlCallbacks(dns, 'dns.', ['lookup']);
  operations.controlPromises(dns.promises, 'dns.promises.', ['lookup']);
  operations.controlPromises(subtle, 'crypto.subtle.', Object.keys(subtle));
}

module.exports = { installComputations };
