// Holds a Vitest worker before its file loads, and forks it for each plan. The forks take turns on its channel.
'use strict';
const { deserialize } = require('node:v8');
const { isFork } = require('../../forks/child.js');
const { Parent } = require('../../forks/parent.js');
const { includeRealm } = require('../../forks/randomness.js');
const natives = require('../../natives.js');
const { Patches } = require('../../patches.js');

/** Any other may have set something up outside the process, for one run of one file. */
const PLAIN_ENVIRONMENTS = ['node', 'jsdom', 'happy-dom', 'edge-runtime'];

/** @type {Set<string>} the ids of the requests that the main process has yet to answer */
const unanswered = new Set();
let isEnding = false;

/** @param {any} message of birpc, which some versions serialise themselves */
function open(message) {
  try {
    return message?.t ? message : deserialize(Buffer.from(message));
  } catch {
    return undefined;
  }
}

/** Before the worker's own script, which keeps these functions. */
function followRequests() {
  const patches = new Patches();
  patches.wrap(process, 'send', (proceed, [message]) => {
    const { t: type, i: id } = open(message) ?? {};
    // Word that the file is done would have the main process end the worker.
    if (isFork() && (!type || isEnding)) return true;
    if (type === 'q' && id) unanswered.add(id);
    return proceed();
  });
  // A listener would take the messages that Node keeps for the first one.
  patches.wrap(process, 'emit', (proceed, [event, message]) => {
    if (event === 'message' && unanswered.size > 0) unanswered.delete(open(message)?.i);
    return proceed();
  });
}

/** An answer would reach only the first fork. */
const obstacle = () => (unanswered.size > 0 ? 'a module is being fetched' : undefined);

/**
 * Returns only in a fork. A plan for any other file is the main process's again.
 * @param {import('../../channel.js').Channel} channel
 * @param {import('../../protocol.js').Plan} first
 * @param {typeof globalThis} realm
 * @param {any} state the worker's
 */
function planOfFork(channel, first, realm, { environment, config }) {
  includeRealm(realm);
  const name = environment?.name ?? config.environment;
  const parent = new Parent(channel);
  // Reports that the file is about to start. Every fork ignores their answers but one.
  unanswered.clear();
  const plan = parent.serve(first, {
    wantsFork: ({ fork, files }) => fork && files.join() === first.files.join(),
    obstacle: PLAIN_ENVIRONMENTS.includes(name) ? undefined : `the environment ${name} is the project's own`,
  });
  if (isFork()) return plan;
  channel.putPlanBack();
  parent.exit();
  return plan;
}

/**
 * Ends a fork whose file has finished. Node reports a rejection only once the microtasks have drained.
 * @param {import('../../channel.js').Channel} channel
 */
function endFork(channel) {
  isEnding = true;
  natives.setImmediate(() =>
    natives.setImmediate(() => {
      channel.emit({ type: 'done', reusable: unanswered.size === 0 });
      natives.exit(0);
    }),
  );
}

module.exports = { endFork, followRequests, obstacle, planOfFork };
