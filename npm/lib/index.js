// The library. index.d.ts documents it.
'use strict';

module.exports = {};
