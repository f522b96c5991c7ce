// Sees the project touch what another process could touch too: a path, a port, or a service.
'use strict';
const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const { fileURLToPath } = require('node:url');
const { destination } = require('../guard.js');
const { around } = require('../patches.js');
const { fromRoot, projectCaller } = require('../stack.js');

/** @import { Act, Resource } from '../protocol.js' */
/** @import { Tools } from '../trial.js' */

/**
 * @typedef {object} Touched
 * @property {Resource} resource any path is a `file`
 * @property {Act} act
 * @property {string} what
 * @property {import('../stack.js').Caller} caller
 * @property {unknown} [request] what is sent to a service
 *
 * @typedef {(touched: Touched) => void} Listener told before it happens
 */

/** @type {[Act, string][]} */
const FILE_FUNCTIONS = [
  ['read', 'access exists lstat readFile stat createReadStream'],
  ['list', 'readdir opendir'],
  ['write', 'appendFile truncate writeFile createWriteStream rename'],
  ['delete', 'rm rmdir unlink'],
];

/**
 * @param {string} root
 * @param {string} file
 */
function nameOf(root, file) {
  const relative = fromRoot(root, path.resolve(file));
  return relative.startsWith('..') ? path.resolve(file) : relative;
}

/**
 * @param {any} given to a function of fs, perhaps in another realm
 * @returns {string | undefined} nothing for a descriptor
 */
function pathOf(given) {
  if (typeof given === 'string') return given;
  if (ArrayBuffer.isView(given)) return Buffer.from(/** @type {Uint8Array} */ (given)).toString();
  try {
    return given?.protocol === 'file:' ? fileURLToPath(given.href) : undefined;
  } catch {
    // The function says what is wrong with it.
    return undefined;
  }
}

/**
 * @param {Tools} tools
 * @param {Listener} listener
 */
function watchFiles({ channel, patches }, listener) {
  /** @type {(name: string, actOf: (args: any[]) => Act, at?: number) => void} */
  const watch = (name, actOf, at = 0) => {
    for (const [owner, key, what] of /** @type {[object, string, string][]} */ ([
      [fs, name, `fs.${name}`],
      [fs, `${name}Sync`, `fs.${name}Sync`],
      [fs.promises, name, `fs.promises.${name}`],
    ])) {
      patches.wrap(owner, key, (proceed, args) => {
        const file = pathOf(args[at]);
        const caller = file !== undefined && !file.includes('node_modules') && projectCaller(false);
        if (caller && !caller.isForImport)
          listener({ resource: { type: 'file', name: nameOf(channel.root, file) }, act: actOf(args), what, caller });
        return proceed();
      });
    }
  };
  for (const [act, names] of FILE_FUNCTIONS) for (const name of names.split(' ')) watch(name, () => act);
  for (const name of ['copyFile', 'cp', 'link', 'rename', 'symlink']) watch(name, () => 'write', 1);
  const { O_RDWR, O_WRONLY } = fs.constants;
  watch('open', ([, flags]) =>
    (typeof flags === 'string' ? /[wa+]/.test(flags) : flags & (O_WRONLY | O_RDWR)) ? 'write' : 'read',
  );
  watch('mkdir', ([, options]) => (options?.recursive ? 'add' : 'write'));
  watch('mkdtemp', () => 'add');
}

/**
 * A server of this process is no service, and a port that the system chooses is nobody else's.
 * @param {Tools} tools
 * @param {Listener} listener
 */
function watchNetwork({ channel, patches }, listener) {
  /** @type {Map<net.Server, Resource | undefined>} */
  const servers = new Map();
  const portOf = (/** @type {string} */ label) => Number(label.slice(label.lastIndexOf(':') + 1));
  patches.wrap(net.Server.prototype, 'listen', (proceed, args, server) => {
    const [{ label, host }, caller] = [destination(args), projectCaller(true)];
    /** @type {Resource} */
    const resource = host
      ? { type: 'port', name: String(portOf(label)) }
      : { type: 'socket', name: nameOf(channel.root, label) };
    const isFixed = caller && (!host || portOf(label) > 0);
    servers.set(server, isFixed ? resource : undefined);
    if (isFixed) listener({ resource, act: 'write', what: 'server.listen', caller });
    return proceed();
  });
  patches.wrap(net.Server.prototype, 'close', (proceed, _args, server) => {
    const [resource, caller] = [servers.get(server), projectCaller(true)];
    if (resource && caller) listener({ resource, act: 'delete', what: 'server.close', caller });
    return proceed();
  });
  patches.wrap(net.Socket.prototype, 'connect', (proceed, args, socket) => {
    const [{ label, host }, caller] = [destination(args), projectCaller(true)];
    const addresses = [...servers.keys()].map((server) => /** @type {any} */ (server.address()));
    if (!caller || addresses.some((it) => it === label || it?.port === portOf(label))) return proceed();
    /** @type {Resource} */
    const resource = { type: 'service', name: host ? `localhost:${portOf(label)}` : label };
    listener({ resource, act: 'write', what: 'net.connect', caller });
    // Afterwards, since connecting puts the socket's own `write` back.
    const result = proceed();
    around(socket, 'write', (write, [request]) => {
      if (patches.isActive)
        listener({ resource, act: 'write', what: 'socket.write', caller: projectCaller(true) ?? caller, request });
      return write();
    });
    return result;
  });
}

module.exports = { nameOf, pathOf, watchFiles, watchNetwork };
