// The library. index.d.ts documents it.
'use strict';
const { advise, analyse, parseRun } = require('./hunt.js');

module.exports = { advise, analyse, parseRun };
