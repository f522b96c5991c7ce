// Guards a process of Playwright's that runs set-ups: its own or, as a `--require`, the worker of a set-up project.
'use strict';
const { realpathSync } = require('node:fs');
const { createRequire } = require('node:module');
const { Channel } = require('../../channel.js');
const { PageGuard } = require('../../controls/page/guard.js');
const { confine } = require('../../trial.js');

const VARIABLE = 'FLAKERAD_SET_UP_BRIEF';

/** @param {Channel} channel */
function guardSetUp(channel) {
  confine(channel);
  const playwright = createRequire(realpathSync(process.argv[1])).resolve('playwright/package.json');
  return new PageGuard(channel, createRequire(playwright)('playwright-core'));
}

/**
 * @param {import('node:child_process').ForkOptions} options
 * @param {import('../../protocol.js').Brief} brief
 */
const guardedFork = (options, brief) => ({
  ...options,
  env: { ...options.env, [VARIABLE]: JSON.stringify(brief) },
  execArgv: ['--require', __filename, ...(options.execArgv ?? process.execArgv)],
});

const brief = process.env[VARIABLE];
if (brief) {
  delete process.env[VARIABLE];
  guardSetUp(new Channel(JSON.parse(brief)));
}

module.exports = { guardSetUp, guardedFork };
