// Vitest, through its Node API. It starts once; each plan then gets a fresh worker, where vitest/worker.js takes over.
'use strict';
const { createRequire } = require('node:module');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { parseArgs } = require('node:util');
const { isMainThread } = require('node:worker_threads');
const { Channel } = require('../channel.js');
const { setZone } = require('../controls/zone.js');
const { passOn } = require('../forks/relay.js');
const natives = require('../natives.js');
const { Patches } = require('../patches.js');
const { confine } = require('../trial.js');
const { arrangeWorkers } = require('./vitest/isolation.js');
const { OWN_ERROR_RULE, observe, start: startWorker } = require('./vitest/worker.js');

/** @import { Brief } from '../protocol.js' */

const WORKER_SCRIPT = /[\\/]node_modules[\\/](vitest[\\/]dist[\\/]workers|tinypool)[\\/]/;
const IN_BROWSER = 'runs in a browser under Vitest, where flakerad has no hooks. Use flakehunter for it.';
const MOST_STARTS = 2;
const TEXT = /** @type {const} */ ({ type: 'string' });
const VALUED = { config: { ...TEXT, short: 'c' }, root: { ...TEXT, short: 'r' }, environment: TEXT, pool: TEXT };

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
  const api = await import(new URL('dist/node.js', pathToFileURL(String(entry))).href);
  const args = process.argv.slice(2);
  // The first releases of Vitest 1 keep their parser to themselves.
  const { exclude, ...options } =
    api.parseCLI?.(['vitest', 'run', ...args]).options ?? parseArgs({ args, strict: false, options: VALUED }).values;
  Object.assign(process.env, { TEST: 'true', VITEST: 'true', NODE_ENV: process.env.NODE_ENV ?? 'test' });
  /** @type {unknown[]} */
  const errors = [];
  const onEnd = (/** @type {unknown} */ _files, /** @type {unknown[]} */ unhandled = []) => errors.push(...unhandled);
  const major = parseInt(createRequire(String(entry))('./package.json').version);
  const reporters = [{ [major < 3 ? 'onFinished' : 'onTestRunEnd']: onEnd }];
  const vitest = await api.createVitest('test', { ...options, cliExclude: exclude, ...OVERRIDES, reporters });
  for (const { config } of [vitest, ...vitest.projects]) config.snapshotOptions.updateSnapshot = 'none';
  const sharing = arrangeWorkers(vitest, major < 4);
  // It would open each browser, and wait for it.
  const browsers = vitest.projects
    .map((/** @type {any} */ it) => it.config.browser)
    .filter((/** @type {any} */ it) => it?.enabled);
  for (const browser of browsers) browser.enabled = false;
  await (vitest.standalone ?? vitest.init)?.call(vitest);
  for (const browser of browsers) browser.enabled = true;
  return { vitest, errors, sharing };
}

/**
 * Before Vitest 3, a specification is a project and a file.
 * @param {any} vitest
 * @returns {Promise<{ project: unknown, moduleId: string, pool: string, own: unknown }[]>}
 */
async function allSpecifications(vitest) {
  const all = await (vitest.globTestSpecifications ?? vitest.globTestFiles).call(vitest);
  return all.map((/** @type {any} */ own) =>
    vitest.globTestSpecifications
      ? { project: own.project, moduleId: own.moduleId, pool: own.pool, own }
      : { project: own[0], moduleId: own[1], pool: own[0].config.browser?.enabled ? 'browser' : own.pool, own },
  );
}

/**
 * What runs the files, in one of the projects that have the last of them.
 * @param {any[]} specifications
 * @param {string[]} files
 * @param {Channel} channel
 */
function specificationsOf(specifications, files, channel) {
  const matches = files.map((file) => specifications.filter(({ moduleId }) => path.normalize(moduleId) === file));
  const lasts = matches[matches.length - 1];
  const inNode = lasts.filter(({ pool }) => pool !== 'browser' && pool !== 'typescript');
  const names = inNode.map(({ project }, at) => String(project.config.name || `#${at + 1}`));
  if (names.length > 1) channel.emit({ type: 'projects', names });
  const last = inNode[Math.max(0, names.indexOf(String(channel.brief.project)))];
  return matches.flat().filter(({ project, pool }) => project === last?.project && pool === last.pool);
}

/** @type {(specification: { pool: string, moduleId: string }, file?: string) => boolean} */
const isInBrowser = ({ pool, moduleId }, file) => pool === 'browser' && path.normalize(moduleId) === file;

/** @type {(error: any) => string[]} */
const messagesOf = (error) => (error ? [error.message ?? String(error), ...messagesOf(error.cause)] : []);

/**
 * Vitest gives up on a worker that is slow to start, and reports that as it does a test's unhandled error.
 * @param {Channel} channel
 * @param {() => Promise<void>} run
 * @returns {Promise<boolean>} whether a worker took the plan up
 */
async function runInWorker(channel, run) {
  for (let tries = 0; tries < MOST_STARTS; tries++) {
    const isTaken = channel.watchForTaker();
    await run();
    if (isTaken()) return true;
  }
  return false;
}

/** @param {Brief} brief */
async function serve(brief) {
  const channel = new Channel(brief);
  confine(channel);
  if (brief.forkPreload) passOn(brief, new Patches(), (args) => args.some((arg) => WORKER_SCRIPT.test(arg)));
  const { vitest, errors, sharing } = await createVitest(brief);
  const specifications = await allSpecifications(vitest);
  if (vitest.config.dangerouslyIgnoreUnhandledErrors || vitest.config.onUnhandledError)
    process.env[OWN_ERROR_RULE] = '1';
  if ([vitest, ...vitest.projects].some(({ config }) => config.globalSetup?.length > 0))
    channel.emit({ type: 'global-setup' });
  const preload = `--require ${JSON.stringify(brief.preload)}`;
  process.env.NODE_OPTIONS = `${preload} ${process.env.NODE_OPTIONS ?? ''}`;
  for (;;) {
    const plan = await channel.nextPlan();
    if (plan.task === 'stop') break;
    const files = plan.files.map((file) => path.join(channel.root, file));
    const chosen = specificationsOf(specifications, files, channel);
    if (chosen.length === 0 && specifications.some((it) => isInBrowser(it, files.at(-1))))
      channel.emit({ type: 'unsupported', reason: IN_BROWSER });
    if (sharing.has(chosen[0]?.project)) channel.emit({ type: 'shares-process' });
    const config = chosen[0]?.project.config;
    const reason =
      plan.fork && config && require('./vitest/forks.js').unfitness({ ...config, pool: chosen[0].pool ?? config.pool });
    if (reason) {
      channel.emit({ type: 'unforkable', reason });
    } else if (chosen.length > 0) {
      // A thread has the zone of its process.
      const restoreZone = setZone(plan.fork ? undefined : plan.setting.zone);
      const run = (vitest.runTestSpecifications ?? vitest.runFiles).bind(vitest);
      if (!(await runInWorker(channel, () => run(chosen.map(({ own }) => own))))) {
        await vitest.close();
        console.error(["Vitest's worker did not start.", ...new Set(errors.flatMap(messagesOf))].join('\n'));
        natives.exit(1);
      }
      if (plan.setting.linger && plan.files.includes(String(plan.target?.file)))
        await require('./vitest/linger.js').awaitLastWord(brief, plan.setting.linger);
      restoreZone();
    }
    // A worker that was held for forks ends without a word, when a plan comes that is not for it.
    const unhandled = errors.splice(0);
    if (plan.fork && channel.hasPlanWaiting) continue;
    for (const error of unhandled) console.error(error);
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

module.exports = { observe, start };
