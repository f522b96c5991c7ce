// The offset of the held clock, which every realm of a trial must share. The first to read the clock sets it.
'use strict';
const { readFileSync, writeFileSync } = require('node:fs');

class Anchor {
  /** @type {number | undefined} */
  offset;
  /** @type {(() => void) | undefined} the clock's last chance to set the offset alone */
  onShare;

  /** @param {string} [file] none until a second realm is started */
  constructor(file) {
    this.file = file;
  }

  /** @param {string} file */
  share(file) {
    if (this.file) return this.file;
    this.onShare?.();
    this.file = file;
    if (this.offset !== undefined) this.settle(this.offset);
    return file;
  }

  /** @param {number} proposed */
  settle(proposed) {
    this.offset = proposed;
    try {
      if (this.file) writeFileSync(this.file, String(proposed), { flag: 'wx' });
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code === 'EEXIST')
        this.offset = Number(readFileSync(String(this.file), 'utf8')) || proposed;
    }
    return this.offset;
  }
}

module.exports = { Anchor };
