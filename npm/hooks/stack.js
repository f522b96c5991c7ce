// Reads the stack to tell the project's calls from those of the runner and its tools.
'use strict';
const path = require('node:path');
const { fileURLToPath } = require('node:url');

const DEPTH = 40;
const RealError = Error;

/** Packages whose own use of randomness, clocks and timers is not the project's. */
const TOOLS =
  /^(jest|jest-.*|@jest\/.*|expect|babel-.*|@babel\/.*|ts-jest|write-file-atomic|vitest|@vitest\/.*|vite|vite-node|tinypool|mocha|jasmine|jasmine-core|tsx|ts-node|typescript|esbuild|@swc\/.*|@swc-node\/.*|source-map.*|@jridgewell\/.*|@cspotcode\/.*)$/;
/** The native parts of those, and of their compilers and resolvers. */
const TOOL_BINARIES = /^(@(unrs|rollup|rolldown|oxc-\w+)\/.*|flakerad.*)$/;
/** These find or compile a module. The libraries that they call look for it, and for settings, in every folder. */
const IMPORTERS =
  /^(jest-resolve|@jest\/transform|@babel\/core|ts-jest|typescript|tsconfig-paths|enhanced-resolve|resolve)$/;
/** @type {RegExp | undefined} those that are tools only under one runner */
let moreTools;
/** These only pass on their caller's call. */
const RELAY_PACKAGES = /^(jest-mock|@vitest\/spy|tinyspy|sinon|graceful-fs|jsdom|happy-dom|mersenne-twister)$/;
const RELAY_BUILTINS = /^node:(internal\/util|internal\/test_runner\/mock\/mock|crypto)$/;
/** What these do is never the project's doing, whoever called them. */
const NODES_OWN = /^node:internal\/(modules|test_runner)\//;
const HELPER_NAME = /(^|\.)(sleep|wait|delay|pause|tick|timeout)(Ms|For)?$/i;
/** Such a function only wraps the call, if that is its first statement. */
const WRAPPER_NAME = /(^|\.)(set(Timeout|Interval)|(get)?(now|today|current(Time|Date))\w*)$/i;

/**
 * @typedef {object} Caller
 * @property {NodeJS.CallSite} frame the first in the project's own code or, failing that, in the library
 * @property {string | undefined} file that frame's file, if it is the project's own
 * @property {string | undefined} library the package that made the call
 * @property {boolean} [isForImport] the library is helping to find or compile a module
 * @property {NodeJS.CallSite[]} [outer] the frames that led to the project's
 */

/**
 * @param {number} depth
 * @param {Function} [below] the frames start with its caller
 * @returns {NodeJS.CallSite[] | undefined} nothing while V8 formats another stack: it then gives this one as text
 */
function capture(depth, below = captureFrames) {
  const { prepareStackTrace, stackTraceLimit } = RealError;
  /** @type {{ stack?: unknown }} */
  const holder = {};
  RealError.prepareStackTrace = (_error, frames) => frames;
  RealError.stackTraceLimit = depth;
  RealError.captureStackTrace(holder, below);
  const frames = holder.stack;
  RealError.prepareStackTrace = prepareStackTrace;
  RealError.stackTraceLimit = stackTraceLimit;
  return Array.isArray(frames) ? frames : undefined;
}

let wasFormatting = false;

/** To format one stack, source-map draws thousands of random pivots. An empty stack soon tells that it still does. */
function captureFrames() {
  const frames = wasFormatting && !capture(0) ? undefined : capture(DEPTH);
  wasFormatting = !frames;
  return frames ?? [];
}

/** @param {string} name a path or a file URL */
function toPath(name) {
  return name.startsWith('file:') ? fileURLToPath(name) : path.normalize(name);
}

/** @param {string} file */
function packageOf(file) {
  return /.*[\\/]node_modules[\\/]((?:@[^\\/]+[\\/])?[^\\/]+)/.exec(file)?.[1].replace('\\', '/');
}

/** @param {string} file */
function isToolFile(file) {
  const library = packageOf(file) ?? '';
  return TOOLS.test(library) || TOOL_BINARIES.test(library) || path.basename(file) === 'flakerad.node';
}

/** @param {string} file */
function isHook(file) {
  return file.startsWith(__dirname + path.sep);
}

/** @param {RegExp} packages */
function addTools(packages) {
  moreTools = packages;
}

/** @param {string} file */
function isProjectFile(file) {
  return !packageOf(file) && !isHook(file);
}

/** @param {string} stack */
function withoutHooks(stack) {
  return stack
    .split('\n')
    .filter((line) => !line.includes(__dirname + path.sep))
    .join('\n');
}

/** @type {Map<string, { file: string, library: string | undefined } | null>} */
const origins = new Map();

/**
 * Remembered, since every stack has the same few files.
 * @param {string} name a frame's file name
 * @returns null for the hooks, and for code with no file
 */
function originOf(name) {
  let origin = origins.get(name);
  if (origin === undefined) {
    const file = toPath(name);
    origin = isHook(file) || !path.isAbsolute(file) ? null : { file, library: packageOf(file) };
    origins.set(name, origin);
  }
  return origin;
}

/**
 * Who is calling, unless it is the runner or Node itself.
 * @param {boolean} viaNode whether the project reaches this function through other built-in ones
 * @returns {Caller | undefined}
 */
function projectCaller(viaNode) {
  const frames = captureFrames();
  /** @type {Caller | undefined} */
  let inLibrary;
  /** @type {Caller | undefined} stands in for the project where its configuration starts the fake clock */
  let fakeClock;
  let isForImport = false;
  for (const [depth, frame] of frames.entries()) {
    const name = frame.getFileName();
    if (!name) continue;
    if (name.startsWith('node:')) {
      if (inLibrary || RELAY_BUILTINS.test(name) || (viaNode && !NODES_OWN.test(name))) continue;
      return undefined;
    }
    const origin = originOf(name);
    if (!origin) continue;
    const { file, library } = origin;
    if (!library) return { frame, file, library: inLibrary?.library, isForImport, outer: frames.slice(depth + 1) };
    isForImport ||= IMPORTERS.test(library);
    if (inLibrary || RELAY_PACKAGES.test(library)) continue;
    if (!TOOLS.test(library) && !moreTools?.test(library)) inLibrary = { frame, file: undefined, library };
    else if (startsFakeClock(frames.slice(depth, depth + 2))) fakeClock ??= { frame, file: undefined, library };
    else return fakeClock;
  }
  return inLibrary && { ...inLibrary, isForImport };
}

/**
 * The project's frame, if that is what called a promise hook.
 * @param {Function} hook
 */
function directCaller(hook) {
  const frame = capture(2, hook)?.find((it) => it.getFileName() !== 'node:internal/promise_hooks');
  const origin = originOf(frame?.getFileName() ?? '');
  return frame && origin && !origin.library ? { frame, file: origin.file } : undefined;
}

/** Whether the nearest code that is not Node's own is the runner's, or a tool's. */
function isToolCalling() {
  const origins = captureFrames().map((frame) => originOf(frame.getFileName() ?? ''));
  const library = origins.find((it) => it && !RELAY_PACKAGES.test(it.library ?? ''))?.library;
  return Boolean(library && (TOOLS.test(library) || moreTools?.test(library)));
}

/** The calling frame, if it is a library's, and that library is loading rather than being called by the project. */
function loadingLibrary() {
  /** @type {NodeJS.CallSite | undefined} */
  let calling;
  for (const frame of captureFrames()) {
    const name = frame.getFileName() ?? '';
    if (name.startsWith('node:internal/modules/')) return calling;
    const origin = name.startsWith('node:') ? null : originOf(name);
    if (!origin) continue;
    if (!origin.library) return undefined;
    if (/^(jest-runtime|vite-node|vitest|vite)$/.test(origin.library)) return calling;
    if (!RELAY_PACKAGES.test(origin.library)) calling ??= frame;
  }
  return undefined;
}

/**
 * Who called the helper that is setting a timer or reading the clock, if that is all that it does, as with `sleep`.
 * @param {Caller} caller
 * @param {boolean} onlyResolves the timer's callback is a promise's own
 * @returns {Caller | undefined}
 */
function helperCaller({ frame, library, outer = [] }, onlyResolves) {
  const isInPromise = Boolean(outer[0]?.isConstructor()) && outer[0].getFunctionName() === 'Promise';
  const [helper, ...rest] = isInPromise ? outer.slice(1) : [frame, ...outer];
  const name = helper?.getFunctionName();
  if (library || !name) return undefined;
  const onlyWraps = isFirstStatement(helper) && ((isInPromise && onlyResolves) || WRAPPER_NAME.test(name));
  if (!HELPER_NAME.test(name) && !onlyWraps) return undefined;
  for (const frame of rest) {
    const origin = originOf(frame.getFileName() ?? '');
    if (origin) return origin.library ? undefined : { frame, ...origin };
  }
  return undefined;
}

/**
 * Who called the function that is making a call, if it does nothing before that: `() => import(…)`, or a helper that
 * many files share.
 * @param {Caller} caller
 * @returns {Caller | undefined}
 */
function wrapperCaller({ frame, file, outer: [next] = [] }) {
  const origin = originOf(next?.getFileName() ?? '');
  if (!origin || origin.library) return undefined;
  const isOneLine = frame.getLineNumber() === frame.getEnclosingLineNumber();
  return isOneLine || (isFirstStatement(frame) && origin.file !== file) ? { frame: next, ...origin } : undefined;
}

/** @param {NodeJS.CallSite} frame */
function isFirstStatement(frame) {
  return Number(frame.getLineNumber()) - Number(frame.getEnclosingLineNumber()) <= 2;
}

/**
 * The outermost of a caller's frames in `file`, before any runner's.
 * @param {string} file
 * @param {Caller} caller
 */
function frameIn(file, { frame, outer = [] }) {
  const frames = [frame, ...outer].map((it) => ({ frame: it, origin: originOf(it.getFileName() ?? '') }));
  const end = frames.findIndex((it) => it.origin?.library || it.frame.getFileName()?.startsWith('node:'));
  return frames.slice(0, end < 0 ? undefined : end).findLast(({ origin }) => origin?.file === file)?.frame;
}

/**
 * A runner's fake clock starts from the real one, so that read is the project's.
 * @param {NodeJS.CallSite[]} frames
 */
function startsFakeClock(frames) {
  return frames.some((frame) => frame.getFunctionName()?.endsWith('useFakeTimers'));
}

/**
 * The frames of a printed stack that are in the project's own code.
 * @param {string} stack
 * @returns {{ file: string, line: number }[]}
 */
function ownFrames(stack) {
  const frames = [...stack.matchAll(/^\s+at (?:async )?(?:.*? \((.+):(\d+):\d+\)|(.+):(\d+):\d+)$/gm)]
    .map((match) => ({ name: match[1] ?? match[3], line: Number(match[2] ?? match[4]) }))
    .filter(({ name }) => !name.startsWith('node:') && !name.includes('<anonymous>'));
  return frames
    .map(({ name, line }) => ({ file: path.resolve(toPath(name)), line }))
    .filter(({ file }) => isProjectFile(file));
}

/**
 * Whether the hooks' own code threw the error with this stack.
 * @param {string} stack
 */
function beginsInHooks(stack) {
  const top = /^\s+at .*:\d+:\d+\)?$/m.exec(stack);
  return Boolean(top?.[0].includes(__dirname + path.sep));
}

/**
 * A file as a test's id names it.
 * @param {string} root
 * @param {string} file
 */
function fromRoot(root, file) {
  return path.relative(root, file).replaceAll(path.sep, '/');
}

module.exports = {
  addTools,
  isProjectFile,
  withoutHooks,
  beginsInHooks,
  directCaller,
  frameIn,
  fromRoot,
  helperCaller,
  isToolCalling,
  isToolFile,
  loadingLibrary,
  originOf,
  ownFrames,
  projectCaller,
  toPath,
  wrapperCaller,
};
