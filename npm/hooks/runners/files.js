// Chooses the files to load, for a runner that would load the whole suite into one process.
'use strict';
const { readFileSync } = require('node:fs');
const path = require('node:path');

const DECLARES_TESTS = /^[ \t]*[fx]?(describe|context|suite|it|specify|test)(\.\w+)?\(/m;

/**
 * The plan's files, and those of the runner's own list that only set things up.
 * @param {string[]} files the runner's, absolute
 * @param {import('../protocol.js').Plan} plan
 * @param {string} root
 * @param {string[]} [needed] whatever they hold
 */
function filesToLoad(files, plan, root, needed = []) {
  const planned = plan.files.map((file) => path.join(root, file));
  const wanted = new Set([...planned, ...needed]);
  const isKept = (/** @type {string} */ file) =>
    plan.wholeSuite || wanted.has(file) || !DECLARES_TESTS.test(readFileSync(file, 'utf8'));
  return [...new Set([...files.filter(isKept), ...planned])];
}

module.exports = { filesToLoad };
