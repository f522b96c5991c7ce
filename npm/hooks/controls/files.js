// Puts files, their handles and their streams under the pace. An unawaited write lands late, not only reports late.
'use strict';
const { around } = require('../patches.js');
const { Lane } = require('./lane.js');
const { Operations, asyncTwins } = require('./operations.js');
const { catchRequests } = require('./requests.js');

/** @import { Call, Calls } from '../calls.js' */
/** @import { Tools } from '../trial.js' */
/** @import { Pace } from './pace.js' */

const FILE_HANDLE_METHODS = [
  'appendFile',
  'chmod',
  'chown',
  'datasync',
  'read',
  'readFile',
  'readv',
  'stat',
  'sync',
  'truncate',
  'utimes',
  'write',
  'writeFile',
  'writev',
];

/** Sends the requests for each descriptor in the order made. */
class Descriptors {
  /** @type {Map<unknown, Lane>} only those with a request waiting */
  #lanes = new Map();

  /** @type {import('./operations.js').Defer} */
  defer = (work) => {
    const { result, requests } = catchRequests(work);
    if (requests.length === 0) return { result };
    const { fd } = requests[0];
    const lane = this.#lanes.get(fd) ?? new Lane();
    if (fd !== undefined) this.#lanes.set(fd, lane);
    const start = lane.hold();
    lane.pass(() => {
      if (lane.isClear) this.#lanes.delete(fd);
      for (const { send } of requests) send();
    });
    return { result, start };
  };

  /** @param {unknown} fd */
  flush(fd) {
    this.#lanes.get(fd)?.flush();
  }
}

/**
 * @param {import('node:fs').ReadStream & { fd?: number }} stream or one that writes
 * @param {Call} opener
 * @param {{ calls: Calls, operations: Operations, descriptors: Descriptors }} parts
 */
function followStream(stream, opener, { calls, operations, descriptors }) {
  const nextCall = () => calls.at(opener.site.caller, 'operation', opener.site.what);
  /** @type {import('./operations.js').Arrive | undefined} of the read under way */
  let reading;
  /** @param {() => void} deliver */
  const endRead = (deliver) => {
    const arrive = reading;
    reading = undefined;
    arrive?.(deliver);
  };
  around(stream, '_construct', (proceed, args) => operations.withCallback(opener, proceed, args));
  for (const key of ['_write', '_writev']) {
    around(stream, key, (proceed, args) => operations.withCallback(nextCall(), proceed, args));
  }
  around(stream, '_read', (proceed) =>
    operations.follow(nextCall(), (arrive) => {
      reading = arrive;
      proceed();
    }),
  );
  around(stream, 'push', (proceed) => {
    if (!reading) return proceed();
    endRead(() => stream.destroyed || proceed());
    return true;
  });
  around(stream, '_destroy', (proceed, args) => {
    // A destroyed stream waits for its read, but never pushes the result.
    if (reading) descriptors.flush(stream.fd);
    endRead(() => {});
    return operations.withCallback(nextCall(), proceed, args);
  });
}

/**
 * @param {Tools} tools
 * @param {Pace} pace
 */
function installFiles(tools, pace) {
  const fs = require('node:fs');
  const { calls, patches } = tools;
  const descriptors = new Descriptors();
  const operations = new Operations(tools, pace, descriptors.defer);
  const twins = asyncTwins(fs);
  operations.controlCallbacks(fs, 'fs.', twins);
  // `glob` returns an iterator.
  const promised = twins.filter((key) => key !== 'glob');
  operations.controlPromises(fs.promises, 'fs.promises.', promised);

  // These close without waiting their turn, and a late write would go to whichever file got the number next.
  for (const key of ['close', 'closeSync']) {
    patches.wrap(fs, key, (proceed, [fd, callback]) => {
      if (!callback) descriptors.flush(fd);
      return proceed();
    });
  }

  // FileHandle's class is not exported.
  let hasSeenHandle = false;
  patches.wrap(fs.promises, 'open', async (proceed) => {
    const handle = await proceed();
    if (!hasSeenHandle && patches.isActive)
      operations.controlPromises(Object.getPrototypeOf(handle), 'fileHandle.', FILE_HANDLE_METHODS);
    hasSeenHandle = true;
    return handle;
  });

  for (const key of ['createReadStream', 'createWriteStream']) {
    patches.wrap(fs, key, (proceed) => {
      const call = calls.observe('operation', `fs.${key}`);
      const stream = proceed();
      if (call) followStream(stream, call, { calls, operations, descriptors });
      return stream;
    });
  }
}

module.exports = { installFiles };
