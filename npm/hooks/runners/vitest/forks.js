// Holds a Vitest worker before its file loads, and forks it for each plan. The forks take turns on its channel.
'use strict';
const { deserialize } = require('node:v8');
const { isFork } = require('../../forks/child.js');
const { Parent } = require('../../forks/parent.js');
const { includeRealm } = require('../../forks/randomness.js');
const natives = require('../../natives.js');
const { Patches } = require('../../patches.js');

/** @import { Plan } from '../../protocol.js' */

/** Any other may have set something up outside the process, for one run of one file. */
const PLAIN_ENVIRONMENTS = ['node', 'jsdom', 'happy-dom', 'edge-runtime'];

/** @type {Set<string>} the ids of the requests that the main process has yet to answer */
const unanswered = new Set();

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
    if (isFork() && !type) return true;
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
 * Why a worker that runs this project cannot be forked.
 * @param {{ pool?: string, environment: string }} config
 */
function unfitness({ pool = 'forks', environment }) {
  if (!/forks/i.test(pool)) return 'the project runs its tests in threads';
  return PLAIN_ENVIRONMENTS.includes(environment) ? undefined : `the environment ${environment} is the project's own`;
}

/**
 * Returns in a fork, or with a listing that lets this worker tear down. A plan for another file is the main process's.
 * @param {import('../../channel.js').Channel} channel
 * @param {Plan} first
 * @param {typeof globalThis} realm
 * @param {any} state the worker's
 * @returns {Plan}
 */
function planOfFork(channel, first, realm, { environment, config }) {
  const parent = new Parent(channel);
  // A comment in the file may choose the environment.
  const reason = unfitness({ environment: environment?.name ?? config.environment }) ?? parent.obstacle();
  if (reason) {
    channel.emit({ type: 'unforkable', reason });
    return { ...first, task: 'list', fork: false, template: null };
  }
  includeRealm(realm);
  // So far they only report that the file is about to start.
  unanswered.clear();
  const wantsFork = (/** @type {Plan} */ { fork, files }) => fork && files.join() === first.files.join();
  const plan = parent.serve(first, { wantsFork });
  if (isFork()) return plan;
  channel.putPlanBack();
  return parent.exit();
}

/**
 * Ends a fork whose file has finished.
 * @param {import('../../channel.js').Channel} channel
 * @param {(() => unknown)[]} cleanUps what the worker would run as it stops, such as those of its fixtures
 */
async function endFork(channel, cleanUps) {
  const turn = () => new Promise((resolve) => natives.setImmediate(resolve));
  // Node reports a rejection only once the microtasks have drained.
  await turn().then(turn);
  await Promise.allSettled(cleanUps.map(async (cleanUp) => cleanUp()));
  channel.emit({ type: 'done', reusable: unanswered.size === 0 });
  natives.exit(0);
}

module.exports = { endFork, followRequests, obstacle, planOfFork, unfitness };
