#!/usr/bin/env node
'use strict';
require('flakerad/npm/lib/flakehunter.js');
