// Builds the addon with cargo alone, so that a git install needs nothing else.
//   (no flag)          for this machine, beside the loader
//   --platform <name>  for a release, as target/binaries/<name>/flakerad.node
//   --dev              skips optimisation
'use strict';
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { parseArgs } = require('node:util');

const ROOT = path.join(__dirname, '..', '..');
const OLDEST_MACOS = '11.0';

/**
 * zig links against an old glibc, and for macOS from any machine.
 * @param {string} platform
 */
function crossCommand(platform) {
  const { os, rustTarget } = require(path.join(ROOT, 'npm', platform, 'package.json'));
  const needsZig = os[0] === 'linux' || os[0] !== process.platform;
  return [needsZig ? 'zigbuild' : 'build', '--target', rustTarget];
}

/**
 * @param {string[]} args
 * @returns {string} the shared library's path
 */
function cargo(args) {
  const { error, status, stdout } = spawnSync(
    'cargo',
    [...args, '--locked', '--message-format=json-render-diagnostics'],
    {
      cwd: ROOT,
      env: { MACOSX_DEPLOYMENT_TARGET: OLDEST_MACOS, ...process.env },
      encoding: 'utf8',
      maxBuffer: 1 << 28,
      stdio: ['ignore', 'pipe', 'inherit'],
    },
  );
  if (error) console.error(`Building flakerad from source needs Rust (https://rustup.rs): ${error.message}`);
  if (status !== 0) process.exit(1);

  /** @type {{ target?: { name: string }, filenames?: string[] }[]} */
  const artifacts = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const library = artifacts
    .flatMap((artifact) => (artifact.target?.name === 'flakerad' && artifact.filenames) || [])
    .find((file) => /\.(so|dylib|dll)$/.test(file));
  if (!library) throw new Error('cargo built no shared library');
  return library;
}

const { dev, platform } = parseArgs({ options: { dev: { type: 'boolean' }, platform: { type: 'string' } } }).values;
const library = cargo([...(platform ? crossCommand(platform) : ['build']), '--profile', dev ? 'dev' : 'release']);
const folder = platform ? path.join(ROOT, 'target', 'binaries', platform) : path.join(ROOT, 'npm', 'lib');
const addon = path.join(folder, 'flakerad.node');
fs.mkdirSync(folder, { recursive: true });
// Writing over an addon that a running process has mapped would crash that process.
fs.copyFileSync(library, `${addon}.new`);
fs.renameSync(`${addon}.new`, addon);
