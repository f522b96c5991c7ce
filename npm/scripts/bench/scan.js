// Times a scan of a healthy suite against a plain run of it, and the gate on a branch that adds one flaky test.
//   node npm/scripts/bench/scan.js [jest|vitest|mocha|node]...     after `npm run build`
'use strict';
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { FLAKERAD, RUNNERS, chosenRunners, inProject, median, node } = require('./support.js');

const FILE_COUNTS = [5, 50];
const REPEATS = 3;
/** With six that only compute, these make a file. */
const BODIES = [
  'assert.ok(Math.random() < 1)',
  'assert.ok(Date.now() > 0)',
  'await new Promise((done) => setTimeout(done, 5))',
  "assert.ok(await require('fs').promises.readFile('package.json'))",
  ...Array.from({ length: 6 }, (_, n) => `assert.strictEqual(${n} + 1, ${n + 1})`),
];

/**
 * @param {string} folder
 * @param {string} runner
 * @param {string} name
 * @param {string[]} bodies
 */
function write(folder, runner, name, bodies) {
  const tests = bodies.map((body, n) => `it('${name} case ${n}', async () => { ${body}; });`);
  const text = [RUNNERS[runner].header, "const assert = require('assert');", ...tests].join('\n');
  fs.writeFileSync(path.join(folder, 'test', `${name}.test.js`), text);
}

/**
 * @param {string} folder
 * @param {string} runner
 * @param {number} fileCount
 */
function measure(folder, runner, fileCount) {
  for (let file = 0; file < fileCount; file++) write(folder, runner, `module${file}`, BODIES);
  const whole = RUNNERS[runner].cold.filter((word) => word !== '--runTestsByPath');
  const plain = median(Array.from({ length: REPEATS }, () => node(folder, whole).ms));
  const scan = node(folder, [FLAKERAD, 'scan', '--json']);
  const identity = ['-c', 'user.name=a', '-c', 'user.email=a@example.com'];
  for (const line of ['init -q -b main', 'add .', 'commit -qm first'])
    execFileSync('git', [...identity, ...line.split(' ')], { cwd: folder });
  write(folder, runner, 'added', ['assert.ok(Math.random() > 0.2)']);
  const gate = node(folder, [FLAKERAD, 'scan', '--changed', 'main']);
  if (scan.status !== 0 || gate.status !== 1)
    throw new Error(`a wrong result under ${runner}: ${scan.stdout}${gate.stdout}`);
  const { tests, trials } = JSON.parse(scan.stdout).scanned;
  const seconds = (/** @type {number} */ ms) => `${(ms / 1000).toFixed(1)} s`;
  return [runner, tests, seconds(plain), seconds(scan.ms), trials, (scan.ms / plain).toFixed(1), seconds(gate.ms)];
}

async function main() {
  console.log('| Runner | Tests | Plain run | Scan | Rounds | Plain runs | Gate |\n|---|---|---|---|---|---|---|');
  for (const runner of chosenRunners()) {
    for (const fileCount of FILE_COUNTS)
      console.log(`| ${(await inProject(runner, (folder) => measure(folder, runner, fileCount))).join(' | ')} |`);
  }
}

main();
