// Notes what a probe touches outside its process.
'use strict';
const { existsSync } = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const { destination } = require('../guard.js');
const { projectCaller } = require('../stack.js');
const { watchFiles } = require('./touches.js');

/** @import { Tools } from '../trial.js' */

const MOST_NOTED = 20;

/**
 * @param {Set<string>} facts
 * @param {string} fact
 */
function note(facts, fact) {
  if (facts.size < MOST_NOTED) facts.add(fact);
}

/** @param {Tools} tools */
function watchFilesAndPrograms(tools) {
  const { channel, patches } = tools;
  const childProcess = require('node:child_process');
  const [reads, writes, deletes, misses, programs] = Array.from({ length: 5 }, () => new Set());
  watchFiles(tools, (touched) => {
    const {
      resource: { name },
      act,
      what,
      caller,
    } = touched;
    tools.touch(touched);
    if (!caller.file || what.includes('mkdtemp')) return;
    if (act === 'write' || act === 'add') note(writes, name);
    else note(existsSync(path.resolve(channel.root, name)) ? (act === 'delete' ? deletes : reads) : misses, name);
  });
  for (const name of ['exec', 'execSync', 'execFile', 'execFileSync', 'fork', 'spawn', 'spawnSync']) {
    patches.wrap(childProcess, name, (proceed, [command]) => {
      // Only the program: its arguments may hold secrets.
      const program =
        name.replace('Sync', '') === 'exec'
          ? String(command)
              .split(' ')
              .find((word) => !word.includes('='))
          : command;
      if (projectCaller(false)) note(programs, path.basename(String(program)));
      return proceed();
    });
  }
  return { reads, writes, deletes, misses, programs };
}

/** @type {import('../trial.js').Install} */
function install(_realm, { probe }, tools) {
  if (!probe) return undefined;
  /** @type {Set<string>} */
  const connections = new Set();
  tools.patches.wrap(net.Socket.prototype, 'connect', (proceed, args) => {
    const { label, host } = destination(args);
    // Tools such as tsx talk to themselves through pipes.
    if (host || projectCaller(true)) note(connections, label);
    return proceed();
  });
  const facts = Object.entries({ ...watchFilesAndPrograms(tools), connections });
  return {
    onTurn: () => facts.forEach(([, noted]) => noted.clear()),
    trace: () => Object.fromEntries(facts.map(([name, noted]) => [name, [...noted]])),
  };
}

module.exports = { install };
