// Finds out on which of the project's lines the time of the target and its hooks goes, and where it was left waiting.
'use strict';
const path = require('node:path');
const { sourcePosition } = require('../../source-position.js');
const { fromRoot } = require('../../stack.js');
const { followAwaits } = require('./awaits.js');
const { followEvents } = require('./missed-events.js');
const { startProfile } = require('./profile.js');

/** @import { Wait } from './awaits.js' */
/** @import { Sample } from './profile.js' */

/**
 * The timers and operations that have ended.
 * @param {import('../../moments.js').Moment[]} moments
 * @returns {Wait[]}
 */
function waitsOfCalls(moments) {
  const ends = new Map(moments.filter((it) => it.isEnd).map(({ call, atMs }) => [call, atMs]));
  return moments.flatMap(({ call, isEnd, atMs: from }) => {
    const [{ frame, file }, to] = [call.helperCaller ?? call.site.caller, ends.get(call)];
    return file && to && !isEnd ? { frame, file, from, to } : [];
  });
}

/**
 * @param {Wait[]} waits in the order begun
 * @param {'first' | 'last'} which to begin, of those under way
 * @returns {(at: number) => Wait | undefined} its times must not go back
 */
function cursorOver(waits, which) {
  /** @type {Wait[]} */
  const begun = [];
  let next = 0;
  return (at) => {
    while (waits[next]?.from <= at) begun[which === 'last' ? 'push' : 'unshift'](waits[next++]);
    while (begun.length > 0 && begun[begun.length - 1].to < at) begun.pop();
    return begun.at(-1);
  };
}

/** @type {import('../../trial.js').Install} */
function install(realm, { variation, target }, { calls, channel: { root }, patches }) {
  if (variation?.type !== 'timed' || !target) return undefined;
  const testFile = path.join(root, target.file);
  /** @type {Wait[]} */
  const awaits = [];
  /** @type {{ samples: () => Sample[], awaits: Function } | undefined} */
  let stops;
  const lastMissed = followEvents(realm, patches);
  /** @type {Map<Wait, import('./profile.js').Line>} */
  const lines = new Map();
  /** @type {(wait: Wait | undefined) => import('./profile.js').Line | undefined} */
  const lineOf = (wait) =>
    wait && (lines.get(wait) ?? lines.set(wait, sourcePosition(wait.frame, wait.file)).get(wait));
  /** @param {import('./profile.js').Line | undefined} at */
  const positionOf = (at) => (at ? { file: fromRoot(root, at.file), line: at.line } : null);

  /** @param {Sample[]} samples */
  function partsOf(samples) {
    const { all } = calls.moments;
    const ofTest = (/** @type {Wait[]} */ waits) => waits.filter((wait) => wait.file === testFile);
    const operations = waitsOfCalls(all.filter(({ call }) => call.site.source === 'operation'));
    // An import or a child accounts for what it sets going. Of nested awaits, the innermost says most.
    const [inOperation, inTest] = [cursorOver(ofTest(operations), 'first'), cursorOver(ofTest(awaits), 'last')];
    const [anywhere, inCall] = [cursorOver(awaits, 'last'), cursorOver(waitsOfCalls(all), 'last')];
    /** @type {Map<string, import('../../protocol.js').TimedLine>} */
    const parts = new Map();
    for (const { at, ms, line } of samples) {
      // A line of the test's own file says most, whether it is running or waiting.
      const ofTestFile = lineOf(inOperation(at)) ?? (line?.file === testFile ? line : lineOf(inTest(at)));
      const blamed = ofTestFile ?? line ?? lineOf(anywhere(at) ?? inCall(at));
      const key = `${blamed?.file}:${blamed?.line}`;
      parts.set(key, { position: positionOf(blamed), ms: (parts.get(key)?.ms ?? 0) + ms });
    }
    return [...parts.values()].sort((a, b) => b.ms - a.ms);
  }

  return {
    onArranged: () => void (stops ??= { samples: startProfile(testFile), awaits: followAwaits(awaits) }),
    trace() {
      stops?.awaits();
      const parts = partsOf(stops?.samples() ?? []);
      const unended = awaits.filter((wait) => wait.to === Infinity);
      const waitingAt = positionOf(lineOf(unended.findLast((wait) => wait.file === testFile) ?? unended.at(-1)));
      const missed = lastMissed();
      const position = missed && positionOf(sourcePosition(missed.caller.frame, String(missed.caller.file)));
      return { parts, waitingAt, missedEvent: position ? { name: missed.name, position } : null };
    },
  };
}

module.exports = { install };
