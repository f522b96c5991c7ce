// What the benchmarks share.
'use strict';
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const ROOT = path.join(__dirname, '..', '..', '..');
const FLAKERAD = path.join(ROOT, 'npm', 'lib', 'flakerad.js');
const COLD_RUNS = 32;

// Node reads them as it starts, which would add the same time to both sides of a ratio.
delete process.env.NODE_EXTRA_CA_CERTS;

/** @type {Record<string, { script: string, header: string, cold: string[] }>} */
const RUNNERS = {
  jest: { script: 'jest', header: '', cold: ['node_modules/jest/bin/jest.js', '--runTestsByPath'] },
  vitest: { script: 'vitest run --globals', header: '', cold: ['node_modules/vitest/vitest.mjs', 'run', '--globals'] },
  mocha: { script: 'mocha', header: '', cold: ['node_modules/mocha/bin/mocha.js'] },
  node: { script: 'node --test', header: "const { describe, it } = require('node:test');\n", cold: ['--test'] },
};

const chosenRunners = () => (process.argv.length > 2 ? process.argv.slice(2) : Object.keys(RUNNERS));

/** @param {number[]} values */
const median = (values) => Math.round(values.toSorted((a, b) => a - b)[values.length >> 1]);

/**
 * @param {string} cwd
 * @param {string[]} args
 */
function node(cwd, args) {
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, encoding: 'utf8', maxBuffer: 1 << 28 });
  return { status, stdout, stderr, ms: performance.now() - started };
}

/**
 * Does some work in a throwaway project with an empty `test` folder.
 * @template T
 * @param {string} runner
 * @param {(folder: string) => T | Promise<T>} work
 */
async function inProject(runner, work) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'bench-')));
  try {
    fs.mkdirSync(path.join(folder, 'test'));
    fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(folder, 'node_modules'), 'junction');
    fs.writeFileSync(path.join(folder, 'package.json'), JSON.stringify({ scripts: { test: RUNNERS[runner].script } }));
    return await work(folder);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

module.exports = { COLD_RUNS, FLAKERAD, ROOT, RUNNERS, chosenRunners, inProject, median, node };
