// Checks the shape of the crate and of the hooks: nothing uses a higher floor, no parts or files use each other in a
// loop, and only `runners` names a runner.
//   node npm/scripts/floors.js [<repository>]
'use strict';
const fs = require('node:fs');
const path = require('node:path');
const { faultsOf } = require('./floors/rules.js');
const { Crate } = require('./floors/rust.js');

/** Lowest first. */
const CRATE_FLOORS = [
  'model',
  'runners process code',
  'diagnose project junit fix',
  'trial hunt store',
  'jobs render',
  'bindings cli',
  'lib build declarations',
];
/** `base` is every file beside the folders that no other floor names. */
const HOOK_FLOORS = ['base', 'controls shift', 'forks shortcuts', 'trial.js', 'runners script realm.js fork-start.js'];

/** @param {string} folder */
function crateFaults(folder) {
  const crate = new Crate(folder);
  const naming = crate.modules.flatMap(({ file, path: parts, code }) => {
    const isFree = parts[0] === 'runners' || parts.some((part) => part === 'tests' || part === 'samples');
    const named = !isFree && /\bRunner::[A-Z*{]\w*/.exec(code);
    return named ? `${file}: it names ${named[0]}. Ask the runner's profile instead` : [];
  });
  const files = crate.modules.map(({ file }) => file);
  const uses = crate.modules.flatMap((module) => crate.usesOf(module));
  return [...faultsOf(files, uses, CRATE_FLOORS, (file) => file.split(/[/.]/)[0]), ...naming];
}

/** @param {string} folder */
function hookFaults(folder) {
  const names = fs.readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const files = names.filter((name) => name.endsWith('.js')).map((name) => name.replaceAll(path.sep, '/'));
  // One inside a function counts too. A JSDoc import loads nothing, and does not.
  const uses = files.flatMap((from) =>
    [...fs.readFileSync(path.join(folder, from), 'utf8').matchAll(/\brequire\('(\.[^']+)'\)/g)]
      .map(([, name]) => ({ from, to: path.posix.join(from, '..', name), canLoop: true }))
      .filter(({ to }) => files.includes(to)),
  );
  const named = HOOK_FLOORS.join(' ').split(' ');
  /** @param {string} file */
  const partOf = (file) => (file.includes('/') || named.includes(file) ? file.split('/')[0] : 'base');
  return faultsOf(files, uses, HOOK_FLOORS, partOf);
}

const root = process.argv[2] ?? path.join(__dirname, '..', '..');
const faults = new Set([...crateFaults(path.join(root, 'src')), ...hookFaults(path.join(root, 'npm', 'hooks'))]);
for (const fault of faults) console.error(fault);
process.exitCode = faults.size > 0 ? 1 : 0;
