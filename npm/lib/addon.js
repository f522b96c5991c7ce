// Loads the native addon.
'use strict';
const path = require('node:path');

const addon = require(path.join(__dirname, 'flakerad.node'));

/** Starts one cancellable piece of work. */
function createJob() {
  return new addon.Job(process.execPath, path.dirname(__dirname));
}

module.exports = { addon, createJob };
