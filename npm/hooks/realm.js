// Preloaded into a thread or a Node process that the test starts, to give it the trial's seed, clock and schedule.
'use strict';
const { syncBuiltinESMExports } = require('node:module');
const { Anchor } = require('./anchor.js');
const { Calls } = require('./calls.js');
const { Channel } = require('./channel.js');
const realms = require('./controls/realms.js');
const { startThread } = require('./controls/threads.js');
const { installGuard } = require('./guard.js');
const { Patches } = require('./patches.js');

/** @import { RealmBrief, Trace } from './protocol.js' */

/** @param {RealmBrief} realmBrief */
function start({ name, brief, plan, anchor, fastClock: shared }) {
  const channel = new Channel(brief);
  /** @param {Partial<Trace>} part */
  const report = (part) =>
    plan.target && channel.emit({ type: 'traced', test: plan.target, trace: /** @type {Trace} */ (part) });
  const calls = new Calls(channel.root, { realm: { name, report } });
  /** @type {import('./trial.js').Tools} */
  const tools = { channel, calls, patches: new Patches(), anchor: new Anchor(anchor), realmName: name, touch() {} };
  if (shared) tools.fastClock = require('./controls/fast-clock.js').FastClock.start(shared);
  installGuard(channel);
  require('./twisters.js').openTwisters();
  if (plan.shift) require('./controls/sqlite.js').noticeDatabases();
  // Loading a control takes time, which a slowdown multiplies.
  const isOnlySlow = shared && !plan.probe && !plan.shift && !plan.setting.clock;
  const controls = [
    require('./shift/guard.js'),
    ...(shared ? [require('./controls/speed.js'), require('./controls/file-times.js')] : []),
    require('./controls/random.js'),
    ...(isOnlySlow ? [] : [require('./controls/time.js')]),
    realms,
  ];
  for (const { install } of controls) {
    install(globalThis, plan, tools)?.onFile?.(name);
  }
  syncBuiltinESMExports();
}

const realmBrief = realms.takeBrief();
// A child may start after its trial is over, and the worker's folder is gone.
if (realmBrief && require('node:fs').existsSync(realmBrief.brief.records)) start(realmBrief);
startThread();
