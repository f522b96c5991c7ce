// Notes what a probe touches outside its process.
'use strict';
const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const { destination } = require('../guard.js');
const { fromRoot, projectCaller } = require('../stack.js');

/** @import { Tools } from '../trial.js' */

const MOST_NOTED = 20;
const READERS = ['access', 'exists', 'readFile', 'readdir', 'stat', 'createReadStream'];
const WRITERS = ['appendFile', 'mkdir', 'rename', 'truncate', 'writeFile', 'createWriteStream'];
const REMOVERS = ['rm', 'rmdir', 'unlink'];
const { existsSync } = fs;

/**
 * @param {Set<string>} facts
 * @param {string} fact
 */
function note(facts, fact) {
  if (facts.size < MOST_NOTED) facts.add(fact);
}

/** @param {Tools} tools */
function watchFilesAndPrograms({ channel, patches }) {
  const childProcess = require('node:child_process');
  const [reads, writes, deletes, misses, programs] = Array.from({ length: 5 }, () => new Set());
  /** @type {(facts: Set<string>) => (args: any[]) => Set<string>} */
  const ifThere =
    (facts) =>
    ([file]) =>
      existsSync(file) ? facts : misses;

  /** @type {(name: string, factsOf: (args: any[]) => Set<string>) => void} */
  const watch = (name, factsOf) => {
    /** @type {import('../patches.js').Interceptor} */
    const interceptor = (proceed, args) => {
      const [file] = args;
      if (typeof file === 'string' && !file.includes('node_modules') && projectCaller(false)?.file) {
        const relative = fromRoot(channel.root, path.resolve(file));
        note(factsOf(args), relative.startsWith('..') ? path.resolve(file) : relative);
      }
      return proceed();
    };
    patches.wrap(fs, name, interceptor);
    patches.wrap(fs, `${name}Sync`, interceptor);
    patches.wrap(fs.promises, name, interceptor);
  };
  for (const name of READERS) watch(name, ifThere(reads));
  for (const name of REMOVERS) watch(name, ifThere(deletes));
  for (const name of WRITERS) watch(name, () => writes);
  watch('open', (args) => (typeof args[1] === 'string' && args[1] !== 'r' ? writes : ifThere(reads)(args)));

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
  return () => ({
    reads: [...reads],
    writes: [...writes],
    deletes: [...deletes],
    misses: [...misses],
    programs: [...programs],
  });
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
  const touched = watchFilesAndPrograms(tools);
  return { trace: () => ({ ...touched(), connections: [...connections] }) };
}

module.exports = { install };
