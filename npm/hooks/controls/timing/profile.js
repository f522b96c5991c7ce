// Samples the thread with V8's profiler, and says for each sample which of the project's lines set the work going.
'use strict';
const { readFileSync } = require('node:fs');
const natives = require('../../natives.js');
const { sourcePosition } = require('../../source-position.js');
const { originOf } = require('../../stack.js');

/**
 * @typedef {{ file: string, line: number }} Line
 * @typedef {{ at: number, ms: number, line: Line | undefined }} Sample
 * @typedef {import('node:inspector').Runtime.CallFrame} Frame
 * @typedef {{ outermost?: Frame, callee?: string, isOurs?: boolean }} Stack
 */

/** Reading stacks is most of what the hooks cost. */
const OUR_COST = /[\\/]hooks[\\/]stack\.js$/;

/**
 * As much of a call site as source maps ask for. They copy the methods of its prototype.
 * @type {(frame: Frame, file: string) => NodeJS.CallSite}
 */
function callSiteOf({ lineNumber, columnNumber }, file) {
  const none = 'isNative isEval isConstructor isAsync isPromiseAll getFunctionName getMethodName getTypeName getThis';
  return Object.create({
    ...Object.fromEntries(none.split(' ').map((name) => [name, () => undefined])),
    isToplevel: () => true,
    getFileName: () => file,
    getScriptNameOrSourceURL: () => file,
    getLineNumber: () => lineNumber + 1,
    getColumnNumber: () => columnNumber + 1,
    toString: () => `${file}:${lineNumber + 1}:${columnNumber + 1}`,
  });
}

/**
 * A profile has only the line where a function starts. Its call is found by name, in the lines indented under that.
 * @param {string} text
 * @param {number} start
 * @param {string | undefined} callee
 */
function lineOfCall(text, start, callee) {
  const name = /[\w$]+$/.exec(callee ?? '')?.[0];
  const [first = '', ...rest] = text.split('\n').slice(start - 1);
  const end = rest.findIndex((line) => /\S/.test(line) && line.search(/\S/) <= first.search(/\S/));
  const isCall = (/** @type {string} */ line) => line.match(/[\w$]+(?=\()/g)?.includes(String(name));
  return start + 1 + rest.slice(0, end < 0 ? undefined : end).findIndex(isCall);
}

/** @param {Stack} stack */
function lineOf({ outermost, callee }) {
  const compiled = outermost && originOf(outermost.url)?.file;
  if (!compiled) return undefined;
  const { file, line } = sourcePosition(callSiteOf(outermost, compiled), compiled);
  try {
    return { file, line: lineOfCall(readFileSync(file, 'utf8'), line, callee) };
  } catch {
    // A source map may name a file that is not there.
    return undefined;
  }
}

/**
 * @param {import('node:inspector').Profiler.Profile} profile
 * @param {number} endedAt on the hooks' clock
 * @param {string} testFile a frame in it goes before any other of the project's
 * @returns {Sample[]}
 */
function samplesOf({ nodes, samples = [], timeDeltas = [], startTime, endTime }, endedAt, testFile) {
  /** @type {Map<number, Stack>} a parent comes before its children */
  const stacks = new Map();
  for (const { id, callFrame, children = [] } of nodes) {
    const [outer, origin] = [stacks.get(id) ?? {}, originOf(callFrame.url)];
    const isFirstOfTest = origin?.file === testFile && originOf(outer.outermost?.url ?? '')?.file !== testFile;
    let stack = outer;
    if (OUR_COST.test(callFrame.url)) stack = { isOurs: true };
    else if (isFirstOfTest || (!outer.outermost && origin && !origin.library)) stack = { outermost: callFrame };
    else if (outer.outermost && outer.callee === undefined) stack = { ...outer, callee: callFrame.functionName };
    for (const each of [id, ...children]) stacks.set(each, stack);
  }
  const lines = new Map([...new Set(stacks.values())].map((stack) => [stack, lineOf(stack)]));
  let at = endedAt - (endTime - startTime) / 1000;
  return samples.flatMap((id, index) => {
    const [stack, ms] = [stacks.get(id) ?? {}, timeDeltas[index] / 1000];
    at += ms;
    return stack.isOurs ? [] : { at, ms, line: lines.get(stack) };
  });
}

/**
 * @param {string} testFile
 * @returns {() => Sample[]} stops it
 */
function startProfile(testFile) {
  if (!process.features.inspector) return () => [];
  const session = new (require('node:inspector').Session)();
  session.connect();
  session.post('Profiler.enable');
  session.post('Profiler.start');
  const beganAt = natives.now();
  return () => {
    const endedAt = natives.now();
    /** @type {Sample[]} */
    let samples = [];
    // A session on its own thread answers at once.
    session.post(
      'Profiler.stop',
      (error, result) => (samples = error ? [] : samplesOf(result.profile, endedAt, testFile)),
    );
    session.disconnect();
    return samples.filter(({ at, ms }) => at - ms >= beganAt);
  };
}

module.exports = { lineOfCall, startProfile };
