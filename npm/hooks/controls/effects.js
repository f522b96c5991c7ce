// Refuses connections that leave the machine unless the plan allows them, and notes what a probe touches outside.
'use strict';
const net = require('node:net');
const path = require('node:path');
const { fromRoot, projectCaller } = require('../stack.js');

/** @import { Tools } from '../trial.js' */

const MOST_NOTED = 20;
const READERS = ['access', 'exists', 'readFile', 'readdir', 'stat', 'createReadStream'];
const WRITERS = [
  'appendFile',
  'mkdir',
  'rename',
  'rm',
  'rmdir',
  'truncate',
  'unlink',
  'writeFile',
  'createWriteStream',
];

/**
 * Judged by name, since looking one up would itself leave the machine.
 * @param {string} host
 */
function isLoopback(host) {
  return /^((.+\.)?localhost\.?|(::ffff:)?127(\.\d+){3}|0\.0\.0\.0|[0:]+:0*1?)$/i.test(host);
}

/**
 * @param {any[]} args of `Socket.prototype.connect`
 * @returns {{ address: string, isRemote: boolean }}
 */
function destination(args) {
  const [first, second] = Array.isArray(args[0]) ? args[0] : args;
  const isPath = typeof first === 'string' && Number.isNaN(Number(first));
  const options = typeof first === 'object' && first ? first : { [isPath ? 'path' : 'port']: first, host: second };
  if (options.path) return { address: String(options.path), isRemote: false };
  const host = typeof options.host === 'string' && options.host ? options.host : 'localhost';
  return { address: `${host}:${options.port}`, isRemote: !isLoopback(host) };
}

/**
 * @param {Set<string>} facts
 * @param {string} fact
 */
function note(facts, fact) {
  if (facts.size < MOST_NOTED) facts.add(fact);
}

/** @param {Tools} tools */
function watchFilesAndPrograms({ channel, patches }) {
  const fs = require('node:fs');
  const childProcess = require('node:child_process');
  const [reads, writes, programs] = [new Set(), new Set(), new Set()];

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
  for (const name of READERS) watch(name, () => reads);
  for (const name of WRITERS) watch(name, () => writes);
  watch('open', ([, flags]) => (typeof flags === 'string' && flags !== 'r' ? writes : reads));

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
  return () => ({ reads: [...reads], writes: [...writes], programs: [...programs] });
}

/** @type {import('../trial.js').Install} */
function install(_realm, { probe, allowRemote, target }, tools) {
  /** @type {Set<string>} */
  const connections = new Set();
  tools.patches.wrap(net.Socket.prototype, 'connect', (proceed, args, socket) => {
    const { address, isRemote } = destination(args);
    const test = tools.calls.isInTarget ? target : (tools.calls.neighbour ?? null);
    if (isRemote) tools.channel.emit({ type: 'remote', test, address });
    if (!isRemote || allowRemote) {
      note(connections, address);
      return proceed();
    }
    const error = Object.assign(new Error(`connect ECONNREFUSED ${address}`), { code: 'ECONNREFUSED' });
    socket.connecting = true;
    process.nextTick(() => socket.destroy(error));
    return socket;
  });
  if (!probe) return undefined;
  const touched = watchFilesAndPrograms(tools);
  return { trace: () => ({ ...touched(), connections: [...connections] }) };
}

module.exports = { destination, install };
