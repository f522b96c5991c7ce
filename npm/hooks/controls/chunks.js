// Lets the chunks that a socket or a pipe receives come late, joined or in two parts, as a stream of bytes may.
'use strict';
const { around } = require('../patches.js');

/**
 * @param {import('node:stream').Readable} stream
 * @param {import('./lane.js').Lane} lane
 * @param {() => import('../calls.js').Call | undefined} nextCall
 * @param {import('./pace.js').Pace} pace
 */
function carryChunks(stream, lane, nextCall, pace) {
  /** @type {Buffer[] | undefined} a late chunk, and those that have come in behind it */
  let waiting;
  around(stream, 'push', (proceed, [chunk]) => {
    let wantsMore = true;
    const deliver = (/** @type {unknown} */ data) => void (stream.destroyed || (wantsMore = proceed([data])));
    const isData = Buffer.isBuffer(chunk);
    if (isData && waiting) return Boolean(waiting.push(chunk));
    const call = isData ? nextCall() : undefined;
    if (!call) {
      if (lane.isClear) return proceed();
      lane.pass(() => deliver(chunk));
    } else if (pace.delayOf('split', call) > 0 && chunk.length > 1) {
      const middle = chunk.length >> 1;
      lane.pass(() => deliver(chunk.subarray(0, middle)));
      pace.arrival(call, lane, () => deliver(chunk.subarray(middle)), 'split');
    } else {
      const parts = [chunk];
      if (pace.delayOf('late', call) > 0) waiting = parts;
      pace.arrival(call, lane, () => {
        if (waiting === parts) waiting = undefined;
        deliver(parts.length > 1 ? Buffer.concat(parts) : chunk);
      });
    }
    return wantsMore;
  });
}

module.exports = { carryChunks };
