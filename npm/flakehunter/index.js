'use strict';
module.exports = require('flakerad');
