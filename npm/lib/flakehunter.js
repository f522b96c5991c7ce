#!/usr/bin/env node
'use strict';
require('./cli.js').main('flakehunter');
