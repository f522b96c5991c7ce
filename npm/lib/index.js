// The library. index.d.ts documents it.
'use strict';
const { diagnose } = require('./diagnose.js');
const { advise, analyse, parseRun } = require('./hunt.js');

module.exports = { advise, analyse, diagnose, parseRun };
