// Holds the times that the project reads of the files that this run has changed.
'use strict';
const path = require('node:path');
const natives = require('../natives.js');
const { projectCaller } = require('../stack.js');

/** @import { Caller } from '../stack.js' */

/** The kernel stamps a file from a clock that moves at most this often. */
const KERNEL_TICK_MS = 12;
/** That of FAT and of many network file systems. */
const COARSE_TICK_MS = 2000;
const TIMES = ['atime', 'mtime', 'ctime', 'birthtime'];
const RealDate = Date;

/**
 * @param {any} stats with numbers or with bigints
 * @param {string} name
 * @param {number} ms
 */
function setTime(stats, name, ms) {
  const isBig = typeof stats[`${name}Ms`] === 'bigint';
  Object.assign(stats, { [name]: new RealDate(Math.round(ms)), [`${name}Ms`]: isBig ? BigInt(Math.floor(ms)) : ms });
  if (isBig) stats[`${name}Ns`] = BigInt(Math.floor(ms)) * 1_000_000n + BigInt(Math.floor((ms % 1) * 1e6));
}

/** @type {import('../trial.js').Install} */
function install(_realm, { setting: { reads }, probe, variation }, { calls, patches, fastClock }) {
  const isHeld = reads?.mode === 'same-file-times' || reads?.mode === 'later-file-times';
  if (!probe && !isHeld && !fastClock) return undefined;
  const realDate = () => fastClock?.realDate ?? natives.dateNow();
  const beganAt = realDate() - KERNEL_TICK_MS;
  const sparedSites = variation?.type === 'split' ? variation.sites : [];
  /** @type {Map<number, number>} how far ahead the fast clock was at each time that a file has had */
  const leads = new Map();
  /** @type {Map<string, [Caller, string]>} who last wrote each file, and how: that line can set its time */
  const writers = new Map();

  /** @type {number[]} the times that the project has given to files, which are on its own clock already */
  const given = [];
  const isGiven = (/** @type {number} */ ms) => given.some((it) => Math.abs(it - ms) < 1);

  /** @param {number} ms a file must be as old as the fast clock would make it, and stay so */
  function onFastClock(ms) {
    let lead = Number(fastClock?.lead(Math.max(realDate() - ms - KERNEL_TICK_MS, 0)));
    // The moment of a write is known only to a tick, and no file may overtake a later one.
    for (const [at, known] of leads) {
      if (at <= ms) lead = Math.max(lead, known);
      if (at >= ms) lead = Math.min(lead, known);
    }
    leads.set(ms, lead);
    return ms + lead;
  }

  /**
   * @param {any} stats
   * @param {unknown} file
   * @param {string} what
   * @param {() => Caller | undefined} findCaller
   */
  function hold(stats, file, what, findCaller) {
    const msOf = (/** @type {string} */ name) => Number(stats?.[`${name}Ns`]) / 1e6 || stats?.[`${name}Ms`];
    const fresh = TIMES.filter((name) => msOf(name) >= beganAt && msOf(name) <= realDate() + 1);
    for (const name of fastClock ? fresh : []) if (!isGiven(msOf(name))) setTime(stats, name, onFastClock(msOf(name)));
    const caller = (probe || isHeld) && fresh.includes('ctime') && findCaller();
    if (!caller || caller.isForImport) return stats;
    const [writer, how] = writers.get(path.resolve(String(file))) ?? [];
    const call = writer && how ? calls.at(writer, 'file-time', how) : calls.at(caller, 'file-time', what);
    if (sparedSites.includes(call.site.id)) return stats;
    if (reads?.mode === 'later-file-times') natives.block(KERNEL_TICK_MS);
    if (reads?.mode === 'same-file-times')
      for (const name of fresh) setTime(stats, name, msOf(name) - ((msOf(name) - beganAt) % COARSE_TICK_MS));
    return stats;
  }

  /**
   * @param {unknown} file
   * @param {string} what
   */
  function holdLater(file, what) {
    const caller = probe || isHeld ? projectCaller(false) : undefined;
    return (/** @type {unknown} */ stats) => hold(stats, file, what, () => caller);
  }

  const fs = require('node:fs');
  for (const key of ['stat', 'lstat', 'fstat']) {
    patches.wrap(fs, `${key}Sync`, (proceed, [file]) =>
      hold(proceed(), file, `fs.${key}Sync`, () => projectCaller(false)),
    );
    patches.wrap(fs.promises, key, (proceed, [file]) => proceed().then(holdLater(file, `fs.promises.${key}`)));
    patches.wrap(fs, key, (proceed, args) => {
      const [callback, held] = [args.at(-1), holdLater(args[0], `fs.${key}`)];
      /** @type {(error: unknown, stats: unknown) => void} */
      const withHeldTimes = (error, stats) => (error ? callback(error) : callback(error, held(stats)));
      return typeof callback === 'function' ? proceed(args.with(-1, withHeldTimes)) : proceed();
    });
  }
  for (const key of fastClock ? ['utimes', 'lutimes', 'futimes'] : []) {
    /** @type {import('../patches.js').Interceptor} */
    const noting = (proceed, [, ...times]) => {
      // A number or a string is in seconds.
      given.push(...times.slice(0, 2).map((time) => Number(time) * (typeof time === 'object' ? 1 : 1000)));
      return proceed();
    };
    for (const name of [key, `${key}Sync`]) patches.wrap(fs, name, noting);
    patches.wrap(fs.promises, key, noting);
  }
  // FileHandle's class is not exported.
  let hasSeenHandle = false;
  patches.wrap(fs.promises, 'open', async (proceed) => {
    const handle = await proceed();
    if (!hasSeenHandle && patches.isActive)
      patches.wrap(Object.getPrototypeOf(handle), 'stat', (stat) => stat().then(holdLater('', 'fileHandle.stat')));
    hasSeenHandle = true;
    return handle;
  });
  for (const key of probe || isHeld ? ['writeFile', 'appendFile'] : []) {
    /** @type {(what: string) => import('../patches.js').Interceptor} */
    const noting =
      (what) =>
      (proceed, [file]) => {
        const writer = projectCaller(false);
        if (writer) writers.set(path.resolve(String(file)), [writer, what]);
        return proceed();
      };
    for (const name of [key, `${key}Sync`]) patches.wrap(fs, name, noting(`fs.${name}`));
    patches.wrap(fs.promises, key, noting(`fs.promises.${key}`));
  }
  return undefined;
}

module.exports = { install };
