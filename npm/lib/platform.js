// Names this machine as the platform packages do.
'use strict';
const fs = require('node:fs');

const MAPPED_FILES = '/proc/self/maps';

/** @returns {string} such as `linux-x64-gnu` or `darwin-arm64` */
function platformName() {
  const name = `${process.platform}-${process.arch}`;
  if (process.platform !== 'linux') return name;
  // process.report also knows the C library, but is slow to make.
  const isMusl = fs.existsSync(MAPPED_FILES) && fs.readFileSync(MAPPED_FILES, 'latin1').includes('/ld-musl-');
  return `${name}-${isMusl ? 'musl' : 'gnu'}`;
}

module.exports = { platformName };
