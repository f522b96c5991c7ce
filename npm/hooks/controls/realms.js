// Hands the plan on to the threads and Node processes that the test starts. `realm.js` receives it there.
'use strict';
const { closeSync, openSync, readSync } = require('node:fs');
const path = require('node:path');
const threads = require('node:worker_threads');
const natives = require('../natives.js');
const { projectCaller } = require('../stack.js');
const { delaysOf } = require('./delays.js');

/** @import { Plan, RealmBrief } from '../protocol.js' */

const KEY = 'FLAKERAD_REALM';
const PRELOAD = path.join(__dirname, '..', 'realm.js');
const NODE_OPTION = `--require ${JSON.stringify(PRELOAD)}`;
/** Any other program would see our variables, and could print them. */
const IS_NODE = /(^|[/\\])(node|nodejs|tsx|ts-node)(\.exe)?$|\.[cm]?js$/;
/** Two programs of one command would share a brief, and so their draws. */
const ONE_PROGRAM = /^(?:"([^"$`]+)"|'([^']+)'|([^\s=;&|`$<>(]+))(?: (?![^]*[<>]\()[^;&|`$\n]*)?$/;
const SHELL = /(^|[/\\])(sh|bash|zsh|cmd\.exe)$/i;

/**
 * Whether the system would give the program to Node, going by its `#!` line.
 * @param {string} program
 * @param {{ cwd?: string, envPairs?: string[] }} options
 */
function isNodeScript(program, { cwd, envPairs = [] }) {
  const folders = envPairs
    .find((pair) => pair.startsWith('PATH='))
    ?.slice('PATH='.length)
    .split(path.delimiter);
  for (const folder of program.includes('/') ? [''] : (folders ?? [])) {
    try {
      const [start, file] = [Buffer.alloc(128), openSync(path.resolve(String(cwd ?? ''), folder, program), 'r')];
      try {
        return /^#!.*[/ ]node(js)?\s/.test(start.toString('latin1', 0, readSync(file, start)));
      } finally {
        closeSync(file);
      }
    } catch {
      // It is not in this folder.
    }
  }
  return false;
}

/**
 * Takes the brief that this realm was started with, and leaves no sign of it.
 * @returns {RealmBrief | undefined}
 */
function takeBrief() {
  const { env, execArgv } = process;
  const json = threads.isMainThread ? env[KEY] : threads.getEnvironmentData(KEY);
  if (!json) return undefined;
  if (threads.isMainThread) {
    delete env[KEY];
    if (env.NODE_OPTIONS === NODE_OPTION) delete env.NODE_OPTIONS;
    else env.NODE_OPTIONS = env.NODE_OPTIONS?.replace(`${NODE_OPTION} `, '');
  } else {
    threads.setEnvironmentData(KEY, /** @type {any} */ (undefined));
    execArgv.splice(0, 2);
  }
  return JSON.parse(String(json));
}

/**
 * Only the test's own realm can be prompt: it cannot see what the others wait for. Nor can they follow its clock then.
 * @param {Plan} plan
 * @param {boolean} hasFastClock
 * @returns {Plan | undefined} nothing, if it would hold nothing
 */
function planForOthers(plan, hasFastClock) {
  const { seed, clock, pace } = plan.setting;
  const { isPrompt, delays } = delaysOf(pace);
  /** @type {Plan['setting']} */
  const setting = { seed, clock: isPrompt ? undefined : clock, order: { mode: 'alone' } };
  if (isPrompt || delays.length > 0) setting.pace = { mode: 'schedule', prompt: false, delays };
  if (hasFastClock) setting.pace = pace;
  return plan.probe || plan.shift || seed !== undefined || setting.clock || setting.pace
    ? { ...plan, files: [], meeting: null, setting }
    : undefined;
}

/** @type {import('../trial.js').Install} */
function install(_realm, ownPlan, { anchor, calls, channel: { brief }, patches, realmName = '', fastClock }) {
  const plan = planForOthers(ownPlan, Boolean(fastClock));
  if (!plan || plan.task !== 'run') return undefined;
  const counts = { thread: 0, child: 0, 'child-script': 0 };

  /** @param {keyof counts} kind */
  function nextBrief(kind) {
    const file = anchor.share(`${brief.signal}anchor-${natives.now()}`);
    /** @type {RealmBrief} */
    const next = {
      name: `${realmName}${kind}${++counts[kind]}/`,
      brief,
      plan: /** @type {Plan} */ (plan),
      anchor: file,
      fastClock: fastClock?.share(kind === 'thread') ?? null,
    };
    return JSON.stringify(next);
  }

  patches.wrapClass(threads, 'Worker', (construct, [script, options = {}]) => {
    const given = options?.execArgv ?? process.execArgv;
    if (calls.neighbour || !projectCaller(false) || !options || !Array.isArray(given)) return construct();
    threads.setEnvironmentData(KEY, nextBrief('thread'));
    try {
      return construct([script, { ...options, execArgv: ['--require', PRELOAD, ...given] }]);
    } catch (error) {
      // A thread inherits the options of its process, but cannot be given some of them.
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'ERR_WORKER_INVALID_EXEC_ARGV') throw error;
      threads.setEnvironmentData(KEY, /** @type {any} */ (undefined));
      return construct();
    } finally {
      threads.setEnvironmentData(KEY, /** @type {any} */ (undefined));
    }
  });

  /** @type {import('../patches.js').Interceptor} */
  const spawner = (proceed, [options]) => {
    const { file, args = [], envPairs = [] } = options ?? {};
    const program =
      SHELL.test(file) && /^[-/]c$/.test(args.at(-2)) ? ONE_PROGRAM.exec(args.at(-1))?.slice(1).find(Boolean) : file;
    const isNode = program === process.execPath || IS_NODE.test(program ?? '');
    // Under the permission model, Node could not read the hooks.
    if (/-permission\b/.test([...args, ...envPairs].join(' ')) || calls.neighbour || !projectCaller(true))
      return proceed();
    if (!isNode && !(program && isNodeScript(program, options))) return proceed();
    const given = envPairs.find((/** @type {string} */ pair) => pair.startsWith('NODE_OPTIONS='));
    const nodeOptions = given?.replace('=', () => `=${NODE_OPTION} `) ?? `NODE_OPTIONS=${NODE_OPTION}`;
    const others = envPairs.filter((/** @type {string} */ pair) => pair !== given);
    return proceed([
      { ...options, envPairs: [...others, nodeOptions, `${KEY}=${nextBrief(isNode ? 'child' : 'child-script')}`] },
    ]);
  };
  patches.wrapSpawns(spawner);
  return undefined;
}

/** @param {{ envPairs?: string[], execArgv?: string[] } | undefined} options of a process or a thread that is being started */
const isBriefed = (options) =>
  Boolean(options?.execArgv?.[1] === PRELOAD || options?.envPairs?.some((pair) => pair.startsWith(`${KEY}=`)));

module.exports = { install, isBriefed, takeBrief };
