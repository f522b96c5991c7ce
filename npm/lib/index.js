// The library. index.d.ts documents it.
'use strict';
const { advise, analyse, parseRun } = require('./hunt.js');
const { diagnose, scan } = require('./jobs.js');

module.exports = { advise, analyse, diagnose, parseRun, scan };
