// Vitest, through its Node API. It starts once; each plan then gets a fresh worker, where vitest/worker.js takes over.
'use strict';
const { createRequire } = require('node:module');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { isMainThread } = require('node:worker_threads');
const { Channel } = require('../channel.js');
const { setZone } = require('../controls/zone.js');
const natives = require('../natives.js');
const { keepSpareFork } = require('../shortcuts/spare-fork.js');
const { arrangeWorkers } = require('./vitest/isolation.js');
const { OWN_ERROR_RULE, start: startWorker } = require('./vitest/worker.js');

/** @import { Brief } from '../protocol.js' */

/** What a trial must not do, whatever the project's configuration says. */
const OVERRIDES = {
  run: true,
  watch: false,
  api: false,
  ui: false,
  bail: 0,
  cache: false,
  update: false,
  allowOnly: true,
  passWithNoTests: true,
  coverage: { enabled: false },
  typecheck: { enabled: false },
};

/** @param {Brief} brief */
async function createVitest({ entry }) {
  const api = await import(pathToFileURL(createRequire(String(entry)).resolve('vitest/node')).href);
  const { exclude, ...options } = api.parseCLI(['vitest', 'run', ...process.argv.slice(2)]).options;
  Object.assign(process.env, { TEST: 'true', VITEST: 'true', NODE_ENV: process.env.NODE_ENV ?? 'test' });
  /** @type {unknown[]} */
  const errors = [];
  const reporters = [
    { onTestRunEnd: (/** @type {unknown} */ _files, /** @type {unknown[]} */ unhandled) => errors.push(...unhandled) },
  ];
  const vitest = await api.createVitest('test', { ...options, cliExclude: exclude, ...OVERRIDES, reporters });
  for (const { config } of [vitest, ...vitest.projects]) config.snapshotOptions.updateSnapshot = 'none';
  const sharing = arrangeWorkers(vitest, parseInt(api.version) < 4);
  await (vitest.standalone ? vitest.standalone() : vitest.init());
  return { vitest, errors, sharing };
}

/**
 * What runs the files, in the first project that has the last of them.
 * @param {any[]} specifications
 * @param {string[]} files
 */
function specificationsOf(specifications, files) {
  const matches = files.map((file) => specifications.filter(({ moduleId }) => path.normalize(moduleId) === file));
  const lasts = matches[matches.length - 1];
  const last = lasts.find(({ pool }) => pool !== 'browser' && pool !== 'typescript');
  if (lasts.length > 0 && !last)
    throw new Error('This file runs in a browser, where flakerad has no hooks. Use flakehunter.');
  return matches.flat().filter(({ project, pool }) => project === last?.project && pool === last.pool);
}

/** @param {Brief} brief */
async function serve(brief) {
  const channel = new Channel(brief);
  keepSpareFork(() => channel.currentPlan().forksAhead);
  const { vitest, errors, sharing } = await createVitest(brief);
  /** @type {any[]} */
  const specifications = await vitest.globTestSpecifications();
  if (vitest.config.dangerouslyIgnoreUnhandledErrors || vitest.config.onUnhandledError)
    process.env[OWN_ERROR_RULE] = '1';
  const preload = `--require ${JSON.stringify(brief.preload)}`;
  process.env.NODE_OPTIONS = `${preload} ${process.env.NODE_OPTIONS ?? ''}`;
  for (;;) {
    const plan = await channel.nextPlan();
    if (plan.task === 'stop') break;
    const files = plan.files.map((file) => path.join(channel.root, file));
    const chosen = specificationsOf(specifications, files);
    if (sharing.has(chosen[0]?.project)) channel.emit({ type: 'shares-process' });
    // A thread has the zone of its process.
    const restoreZone = setZone(plan.setting.zone);
    if (chosen.length > 0) await vitest.runTestSpecifications(chosen);
    restoreZone();
    for (const error of errors.splice(0)) console.error(error);
    channel.emit({ type: 'done', reusable: true });
  }
  await vitest.close();
  natives.exit(0);
}

/**
 * The same preload is the main script of Vitest's own process, and `--require` in its workers.
 * @param {Brief} brief
 */
function start(brief) {
  if (process.send || !isMainThread) return startWorker(brief);
  if (path.basename(process.argv[1] ?? '') !== path.basename(brief.preload)) return;
  serve(brief).catch((error) => {
    console.error(error);
    natives.exit(1);
  });
}

function observe() {
  if (!/[\\/]vitest(\.mjs)?$/.test(process.argv[1] ?? '')) return;
  if (!process.argv.some((word) => /^--reporters?(=|$)/.test(word))) process.argv.push('--reporter=default');
  process.argv.push(`--reporter=${path.join(__dirname, 'vitest', 'reporter.js')}`);
}

module.exports = { observe, start };
