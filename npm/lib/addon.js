// Loads the native addon: the one built from source beside this file, or else this platform's package.
'use strict';
const fs = require('node:fs');
const path = require('node:path');
const { platformName } = require('./platform.js');

const BUILT_HERE = path.join(__dirname, 'flakerad.node');
const BUILD_FROM_SOURCE = "install Rust, then install flakerad from its repository's git URL to build one";

function load() {
  const file = fs.existsSync(BUILT_HERE) ? BUILT_HERE : findPrebuilt();
  try {
    return require(file);
  } catch (cause) {
    throw new Error(
      `the binary does not load on ${platformName()}: ${/** @type {Error} */ (cause).message}\n` +
        `Reinstall flakerad on this machine. If that does not help, ${BUILD_FROM_SOURCE}.`,
      { cause },
    );
  }
}

/** @returns {string} */
function findPrebuilt() {
  const platform = platformName();
  try {
    return require.resolve(`flakerad-${platform}`);
  } catch (cause) {
    throw new Error(`no binary for ${platform} is installed.\n${wayOut(`flakerad-${platform}`)}`, { cause });
  }
}

/** @param {string} name the missing platform package */
function wayOut(name) {
  const root = path.join(__dirname, '..', '..');
  if (fs.existsSync(path.join(root, 'Cargo.toml'))) return `Run \`npm run build\` in ${root}.`;

  /** @type {Record<string, string> | undefined} */
  const published = require(path.join(root, 'package.json')).optionalDependencies;
  if (!published) return 'This copy came from source and was not built. Reinstall it with install scripts allowed.';
  if (!published[name]) return `This release has none for that platform: ${BUILD_FROM_SOURCE}.`;
  return (
    `It comes in the optional dependency ${name}@${published[name]}. Reinstall on this machine, ` +
    'without --omit=optional or --no-optional. If the lock file does not list it, remove flakerad and add it again.'
  );
}

const addon = load();

/** Starts one cancellable piece of work. */
function createJob() {
  return new addon.Job(process.execPath, path.dirname(__dirname));
}

/**
 * Calls the addon, and throws a TypeError if it refuses an argument.
 * @template T
 * @param {() => T} native
 */
function call(native, prefix = '') {
  try {
    return native();
  } catch (error) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
    throw code === 'InvalidArg' ? new TypeError(prefix + message) : error;
  }
}

module.exports = { addon, call, createJob };
