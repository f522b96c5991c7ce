// parseRun, analyse and advise. The addon checks what is inside their arguments.
'use strict';
const { isUint8Array } = require('node:util').types;
const { addon, call } = require('./addon.js');

/** An escaped backslash, or half of a surrogate pair, which JSON can hold and Rust's strings cannot. */
const LONE_SURROGATE = /(\\\\)|\\ud[89a-f][0-9a-f]{2}/g;

/** @type {typeof import('../../index.js').parseRun} */
function parseRun(reports) {
  if (!Array.isArray(reports)) throw new TypeError("reports must be an array, with each report's contents");
  const index = reports.findIndex((report) => typeof report !== 'string' && !isUint8Array(report));
  if (index !== -1) throw new TypeError(`reports[${index}] must be a string or a Uint8Array`);
  return JSON.parse(call(() => addon.parseRun(reports)));
}

/** @type {typeof import('../../index.js').analyse} */
function analyse(runs) {
  if (!Array.isArray(runs)) throw new TypeError('runs must be an array of { run, results }');
  const numbers = new Set();
  const texts = Array.from(runs, (run, index) => {
    const text = toJson(run, `runs[${index}]`, '{ run, results }');
    if (!Number.isSafeInteger(run.run) || run.run < 0) throw new TypeError(`runs[${index}].run must be a whole number`);
    if (numbers.has(run.run))
      throw new TypeError(`runs[${index}].run repeats ${run.run}: give each run its own number`);
    numbers.add(run.run);
    return text;
  });
  return JSON.parse(call(() => addon.analyse(texts)));
}

/** @type {typeof import('../../index.js').advise} */
function advise(flake) {
  return call(() => addon.advise(toJson(flake, 'flake', "one of an analysis's flakes")));
}

/**
 * @param {unknown} value
 * @param {string} name
 * @param {string} expected
 */
function toJson(value, name, expected) {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new TypeError(`${name} must be an object: ${expected}`);
  }
  try {
    return JSON.stringify(value).replace(LONE_SURROGATE, (_, backslash) => backslash ?? '\ufffd');
  } catch (cause) {
    throw new TypeError(`${name} must be plain data: ${/** @type {Error} */ (cause).message}`, { cause });
  }
}

module.exports = { parseRun, analyse, advise };
