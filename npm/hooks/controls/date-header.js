// Makes the Date header of the project's servers follow the held clock. Node takes it from a Date that no hook can reach.
'use strict';

/**
 * @param {import('../patches.js').Patches} patches
 * @param {() => number} peek the held time
 */
function installDateHeader(patches, peek) {
  patches.wrap(require('node:http').OutgoingMessage.prototype, '_storeHeader', (proceed, [, headers], message) => {
    const result = proceed();
    const names = Array.isArray(headers) ? headers.flat() : Object.keys(headers ?? {});
    if (message.sendDate && !names.some((name) => /^date$/i.test(name))) {
      message._header = message._header.replace(/\r\nDate: [^\r]*/, `\r\nDate: ${new Date(peek()).toUTCString()}`);
    }
    return result;
  });
}

module.exports = { installDateHeader };
