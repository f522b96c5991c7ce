// Turns whatever a test threw into a record.
'use strict';
const { inspect, stripVTControlCharacters } = require('node:util');
const { beginsInHooks, fromRoot, ownFrames } = require('./stack.js');

const LONGEST_MESSAGE = 4000;

/**
 * @param {any} error
 * @param {string} root
 * @returns {import('./protocol.js').Thrown}
 */
function describeThrown(error, root) {
  const text = typeof error === 'string' ? error : typeof error?.message === 'string' ? error.message : inspect(error);
  const name = error?.matcherResult ? 'AssertionError' : typeof error?.name === 'string' ? error.name : 'Error';
  // A message may quote another stack.
  const [frame] = ownFrames(String(error?.stack ?? '').replace(text, ''));
  return {
    name,
    message: stripVTControlCharacters(text).slice(0, LONGEST_MESSAGE),
    position: frame ? { file: fromRoot(root, frame.file), line: frame.line } : null,
  };
}

/**
 * Why a failure is flakerad's doing, if it is.
 * @param {any} error
 */
function whyNotTheTests(error) {
  const stack = String(error?.stack);
  if (beginsInHooks(stack)) return `flakerad's hooks threw an error. Please report it:\n${stack}`;
  const message = stripVTControlCharacters(String(error?.message));
  const isMissing =
    message.includes('snapshot was not written') ||
    (/^Snapshot `.*` mismatched/.test(message) && String(error.expected) === 'undefined');
  return isMissing ? 'its snapshot does not exist yet, and flakerad writes none. Run the test once first.' : undefined;
}

module.exports = { describeThrown, whyNotTheTests };
