// What Node starts with is compiled only by a call, as are regular expressions. A parent makes the calls that every run does.
'use strict';
const assert = require('node:assert');
const { Console } = require('node:console');
const { EventEmitter } = require('node:events');
const { Writable } = require('node:stream');
const natives = require('../natives.js');
const { projectCaller } = require('../stack.js');
const { describeThrown, whyNotTheTests } = require('../thrown.js');

const nothing = () => {};

function failAndReport() {
  /** @type {((actual: unknown, expected: unknown) => void)[]} */
  const comparisons = [assert.strictEqual, assert.deepStrictEqual];
  for (const compare of comparisons) {
    for (const [actual, expected] of [
      [1, 2],
      [{ list: ['a'] }, { list: [] }],
    ]) {
      try {
        compare(actual, expected);
      } catch (error) {
        describeThrown(error, __dirname);
        whyNotTheTests(error);
      }
    }
  }
  projectCaller(true);
}

function waitAndGiveUp() {
  natives.clearTimeout(natives.setTimeout(nothing, 1));
  clearImmediate(natives.setImmediate(nothing));
  const controller = new AbortController();
  controller.signal.addEventListener('abort', nothing, { once: true });
  controller.abort();
  controller.signal.removeEventListener('abort', nothing);
  new EventEmitter().once('end', nothing).emit('end');
}

function exercise() {
  // The clock's control needs it.
  require('node:http');
  failAndReport();
  waitAndGiveUp();
  new Console(new Writable({ write: (_text, _encoding, done) => done() })).log('%s %d', 'run', natives.now());
}

/**
 * At the first computed style, which nearly every query or click needs, jsdom compiles its default style sheet.
 * @param {any} realm before any of the project's code has run in it
 */
function exerciseDom(realm) {
  if (!realm.navigator?.userAgent?.includes('jsdom')) return;
  const button = realm.document.documentElement.appendChild(realm.document.createElement('button'));
  realm.getComputedStyle(button).getPropertyValue('visibility');
  button.remove();
}

module.exports = { exercise, exerciseDom };
