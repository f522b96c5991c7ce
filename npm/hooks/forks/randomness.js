// A fork would repeat its parent's random values. So after each, the parent moves past all that the fork could draw.
'use strict';
const { randomBytes, randomInt, randomUUID } = require('node:crypto');

/** A fork that draws more meets the next one's values, but in other places. */
const MATH_DRAWS = 10_000;
/** Node draws these in batches, and OpenSSL gives a fork new ones. */
const [UUID_BATCH, INTEGER_BATCH] = [128, 1024];

const generators = new Set([Math.random]);

/** @param {typeof globalThis} realm before any control is installed in it */
function includeRealm(realm) {
  generators.add(realm.Math.random);
}

function skipAhead() {
  // Two templates start from nearly the same place, and must not keep step.
  // Not from `randomInt`, whose batch they share.
  const stride = 500 + (randomBytes(2).readUInt16BE() % 1000);
  for (const random of generators) for (let draws = 0; draws < MATH_DRAWS + stride; draws++) random();
  for (let draws = 0; draws < UUID_BATCH; draws++) randomUUID();
  for (let draws = 0; draws < INTEGER_BATCH; draws++) randomInt(2);
  // A new context is seeded by the generator that gives objects their hashes.
  const hashed = new WeakSet();
  for (let draws = 0; draws < stride; draws++) hashed.add({});
}

module.exports = { includeRealm, skipAhead };
