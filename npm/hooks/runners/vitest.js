// Vitest, through its Node API. It starts once; each plan then gets a fresh worker, where vitest-worker.js takes over.
'use strict';
const { createRequire } = require('node:module');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { isMainThread } = require('node:worker_threads');
const { Channel } = require('../channel.js');
const { setZone } = require('../controls/zone.js');
const natives = require('../natives.js');
const { keepSpareFork } = require('./spare-fork.js');
const { arrangeWorkers } = require('./vitest-isolation.js');
const {
  CERTIFICATES,
  DEFERRED_CERTIFICATES,
  OWN_ERROR_RULE,
  moveVariable,
  start: startWorker,
} = require('./vitest-worker.js');

/** @typedef {{ folder: string, root: string, entry: string }} Worker */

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

/** @param {Worker} worker */
async function createVitest({ entry }) {
  const api = await import(pathToFileURL(createRequire(entry).resolve('vitest/node')).href);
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

/** @param {Worker} worker */
async function serve(worker) {
  const channel = new Channel(worker);
  keepSpareFork(() => channel.currentPlan().forksAhead);
  const { vitest, errors, sharing } = await createVitest(worker);
  /** @type {any[]} */
  const specifications = await vitest.globTestSpecifications();
  if (vitest.config.dangerouslyIgnoreUnhandledErrors || vitest.config.onUnhandledError)
    process.env[OWN_ERROR_RULE] = '1';
  const preload = `--require ${JSON.stringify(path.join(worker.folder, 'preload.cjs'))}`;
  process.env.NODE_OPTIONS = `${preload} ${process.env.NODE_OPTIONS ?? ''}`;
  for (;;) {
    const plan = await channel.nextPlan();
    if (plan.task === 'stop') break;
    const files = plan.files.map((file) => path.join(channel.root, file));
    const chosen = specificationsOf(specifications, files);
    if (sharing.has(chosen[0]?.project)) channel.emit({ type: 'shares-process' });
    // A thread has the zone of its process.
    const restoreZone = setZone(plan.setting.zone);
    if (plan.defersCertificates) moveVariable(CERTIFICATES, DEFERRED_CERTIFICATES);
    if (chosen.length > 0) await vitest.runTestSpecifications(chosen);
    moveVariable(DEFERRED_CERTIFICATES, CERTIFICATES);
    restoreZone();
    for (const error of errors.splice(0)) console.error(error);
    channel.emit({ type: 'done', reusable: true });
  }
  await vitest.close();
  natives.exit(0);
}

/**
 * The same preload is the main script of Vitest's own process, and `--require` in its workers.
 * @param {Worker} worker
 */
function start(worker) {
  if (process.send || !isMainThread) return startWorker(worker);
  if (path.basename(path.dirname(process.argv[1] ?? '')) !== path.basename(worker.folder)) return;
  serve(worker).catch((error) => {
    console.error(error);
    natives.exit(1);
  });
}

module.exports = { start };
