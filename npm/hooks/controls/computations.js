// Puts zlib, crypto and DNS lookups under the pace. They change nothing outside, so they only report late.
'use strict';
const { Operations, asyncTwins } = require('./operations.js');

const ASYNC_CRYPTO = ['randomBytes', 'randomInt', 'sign', 'verify'];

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
  operations.controlCallbacks(crypto, 'crypto.', [...asyncTwins(crypto), ...ASYNC_CRYPTO]);
  operations.controlCallbacks(dns, 'dns.', ['lookup']);
  operations.controlPromises(dns.promises, 'dns.promises.', ['lookup']);
  operations.controlPromises(subtle, 'crypto.subtle.', Object.keys(subtle));
}

module.exports = { installComputations };
