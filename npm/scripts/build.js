// Builds the addon with cargo alone and puts it beside the loader. `--dev` skips optimisation.
'use strict';
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const root = path.join(__dirname, '..', '..');
const profile = process.argv.includes('--dev') ? 'dev' : 'release';
const messages = execFileSync(
  'cargo',
  ['build', '--profile', profile, '--locked', '--message-format=json-render-diagnostics'],
  { cwd: root, encoding: 'utf8', maxBuffer: 1 << 28, stdio: ['ignore', 'pipe', 'inherit'] },
);
/** @type {{ target?: { name: string }, filenames?: string[] }[]} */
const artifacts = messages
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));
const library = artifacts
  .flatMap((artifact) => (artifact.target?.name === 'flakerad' && artifact.filenames) || [])
  .find((file) => /\.(so|dylib|dll)$/.test(file));
if (!library) throw new Error('cargo built no shared library');

// Writing over an addon that a running process has mapped would crash that process.
const addon = path.join(root, 'npm', 'lib', 'flakerad.node');
fs.rmSync(addon, { force: true });
fs.copyFileSync(library, addon);
