// Measures how long a collision takes to find in a suite of many files, against one full run of that suite.
// Usage: node npm/scripts/bench/collision.js [jest|vitest|mocha|node]...
'use strict';
const fs = require('node:fs');
const path = require('node:path');
const { FLAKERAD, RUNNERS, chosenRunners, inProject, node } = require('./support.js');

const FILE_COUNTS = [300, 600];
const TESTS_PER_FILE = 5;
/** With no failure to explain, a survey stops after a minute. */
const LONGEST_LATENT_RUN_MS = 40_000;
const FAILURE = 'Error: listen EADDRINUSE: address already in use :::43217';

/**
 * The pair shares its port through a helper, so no file's text gives it away and every file has to be run.
 * @param {string} folder
 * @param {string} runner
 * @param {number} fileCount
 */
function generate(folder, runner, fileCount) {
  fs.writeFileSync(
    path.join(folder, 'serve.js'),
    `module.exports = () => new Promise((done, fail) => {
      const server = require('node:net').createServer().on('error', fail).listen(43217, () => server.close(done));
    });`,
  );
  for (let module = 0; module < fileCount; module++) {
    const serves =
      module === 0 || module === fileCount - 1 ? `it('serves ${module}.', () => require('../serve.js')());` : '';
    const tests = Array.from({ length: TESTS_PER_FILE }, (_, test) => `it('handles case ${test}', () => {});`);
    const text = [RUNNERS[runner].header, ...tests, serves].join('\n');
    fs.writeFileSync(path.join(folder, 'test', `module-${module}.test.js`), text);
  }
}

/**
 * @param {string} folder
 * @param {string} runner
 * @param {number} fileCount
 */
function measure(folder, runner, fileCount) {
  generate(folder, runner, fileCount);
  const { script, cold } = RUNNERS[runner];
  // On two cores, the others would choose one worker.
  const two = { mocha: ['--parallel', '--jobs=2'], node: ['--test-concurrency=2'] }[runner] ?? ['--maxWorkers=2'];
  const full = node(folder, [...cold.filter((word) => word !== '--runTestsByPath'), ...two]);
  const flags = ['--json', '--debug', ...(full.ms > LONGEST_LATENT_RUN_MS ? ['--failure', FAILURE] : [])];
  const found = node(folder, [FLAKERAD, 'watch', 'serves 0.', ...flags, '--', ...script.split(' '), ...two]);
  if (JSON.parse(found.stdout).kind !== 'collision') throw new Error(found.stdout);
  // The log's clock starts after Node has, so it is read back from the end.
  const [suspected, finished] = [/([\d.]+)s proving /, /([\d.]+)s finished /].map((line) =>
    Number(line.exec(found.stderr)?.[1]),
  );
  const seconds = (/** @type {number} */ ms) => `${(ms / 1000).toFixed(1)} s`;
  const times = [found.ms - (finished - suspected) * 1000, found.ms];
  return [seconds(full.ms), ...times.flatMap((ms) => [seconds(ms), (ms / full.ms).toFixed(1)])];
}

async function main() {
  console.log('| Runner | Files | Full run | Pair found | Ratio | Proved | Ratio |\n|---|---|---|---|---|---|---|');
  for (const runner of chosenRunners()) {
    for (const fileCount of FILE_COUNTS) {
      const cells = await inProject(runner, (folder) => measure(folder, runner, fileCount));
      console.log(`| ${[runner, fileCount, ...cells].join(' | ')} |`);
    }
  }
}

main();
