// Checks the crate's shape: no module uses one on a higher floor, none is in a cycle, and only `runners` names a runner.
//   node npm/scripts/floors.js [<src>]
'use strict';
const fs = require('node:fs');
const path = require('node:path');

/** Lowest first. */
const FLOORS = [
  'model',
  'runners process',
  'diagnose project junit',
  'trial hunt store',
  'jobs render',
  'bindings cli',
];

/** @param {string} module */
const floorOf = (module) => FLOORS.findIndex((floor) => floor.split(' ').includes(module));

/**
 * The top-level modules that a file's code reaches, from `crate` or by enough `super`s to get there.
 * @param {string} code
 * @param {number} depth how many modules down the file is
 */
function modulesUsed(code, depth) {
  const paths = code.matchAll(new RegExp(`\\b(?:crate::|(?:super::){${depth},})(\\w+|\\*|\\{[^;]*)`, 'g'));
  const heads = [...paths].flatMap(
    ([, rest]) => rest.replace(/(?<!^)\{[^{}]*\}/g, '').match(/(?<![:\w])\w+|^\*/g) ?? [],
  );
  return heads.flatMap((head) =>
    head === '*' ? FLOORS.flatMap((floor) => floor.split(' ')) : floorOf(head) < 0 ? [] : head,
  );
}

const source = process.argv[2] ?? path.join(__dirname, '..', '..', 'src');
const faults = [];
/** @type {Map<string, Set<string>>} */
const uses = new Map();
for (const file of fs.readdirSync(source, { recursive: true, encoding: 'utf8' }).filter((it) => it.endsWith('.rs'))) {
  const parts = file.replace(/([\\/]mod)?\.rs$/, '').split(path.sep);
  const [module] = parts;
  if (['lib', 'build', 'declarations'].includes(module)) continue;
  if (floorOf(module) < 0) faults.push(`${file}: ${module} is on no floor`);
  const text = fs.readFileSync(path.join(source, file), 'utf8').replace(/^\s*\/\/.*/gm, '');
  const [code, tests = ''] = text.split(/^(?:pub )?mod tests \{/m);
  for (const used of new Set([...modulesUsed(code, parts.length), ...modulesUsed(tests, parts.length + 1)])) {
    if (floorOf(used) > floorOf(module)) faults.push(`${file}: ${module} uses ${used}, which is above it`);
    else if (used !== module) uses.set(module, (uses.get(module) ?? new Set()).add(used));
  }
  const isFree = module === 'runners' || parts.some((part) => part === 'tests' || part === 'samples');
  const named = !isFree && /\bRunner::[A-Z*{]\w*/.exec(code);
  if (named) faults.push(`${file}: it names ${named[0]}. Ask the runner's profile instead`);
}

/** @type {(trail: string[]) => string[] | undefined} */
const cycleFrom = (trail) =>
  [...(uses.get(trail[trail.length - 1]) ?? [])]
    .map((next) => (trail.includes(next) ? [...trail.slice(trail.indexOf(next)), next] : cycleFrom([...trail, next])))
    .find(Boolean);
const cycle = [...uses.keys()].map((module) => cycleFrom([module])).find(Boolean);
if (cycle) faults.push(`a cycle: ${cycle.join(' → ')}`);

for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
