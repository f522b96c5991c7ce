// Measures how soon the target first runs in a large project, against one cold run of its file.
// Usage: node npm/scripts/bench/large-project.js [jest|vitest|mocha|node]...
'use strict';
const { spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, RUNNERS, chosenRunners, inProject, median } = require('./support.js');

const FILE_COUNTS = [500, 1000];
const TESTS_PER_FILE = 10;
const REPEATS = 5;
const TARGET = { module: 417, test: 6, file: 'test/module-417.test.js' };

/**
 * Every file has the same test titles, so only the full name tells the target apart. It leaves a mark when it runs.
 * @param {string} folder
 * @param {string} runner
 * @param {number} fileCount
 */
function generate(folder, runner, fileCount) {
  const { header } = RUNNERS[runner];
  const mark = `require('node:fs').writeFileSync(${JSON.stringify(path.join(folder, 'mark'))}, '');`;
  for (let module = 0; module < fileCount; module++) {
    const tests = Array.from({ length: TESTS_PER_FILE }, (_, test) => {
      const body = module === TARGET.module && test === TARGET.test ? mark : '';
      return `  it('handles case ${test}', () => {${body}});\n`;
    });
    const text = `${header}describe('module ${module}', () => {\n${tests.join('')}});\n`;
    fs.writeFileSync(path.join(folder, 'test', `module-${module}.test.js`), text);
  }
}

/**
 * Milliseconds until Node with these arguments ends or, with `untilMark`, until the target runs.
 * @param {string} cwd
 * @param {string[]} args
 * @param {boolean} untilMark
 */
async function time(cwd, args, untilMark) {
  const mark = path.join(cwd, 'mark');
  fs.rmSync(mark, { force: true });
  const started = performance.now();
  const child = spawn(process.execPath, args, { cwd, stdio: 'ignore' });
  /** @type {number | undefined} */
  let marked;
  const watcher = fs.watch(cwd, () => {
    if (!untilMark || marked || !fs.existsSync(mark)) return;
    marked = performance.now();
    child.kill('SIGINT');
  });
  await once(child, 'exit');
  watcher.close();
  if (!fs.existsSync(mark)) throw new Error(`the target did not run: node ${args.join(' ')}`);
  return (marked ?? performance.now()) - started;
}

/**
 * @param {string} folder
 * @param {string} runner
 * @param {number} fileCount
 */
async function measure(folder, runner, fileCount) {
  generate(folder, runner, fileCount);
  const name = `module ${TARGET.module} handles case ${TARGET.test}`;
  const watch = [path.join(ROOT, 'npm', 'lib', 'flakerad.js'), 'watch', name];
  const [cold, first] = /** @type {number[][]} */ ([[], []]);
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    cold.push(await time(folder, [...RUNNERS[runner].cold, TARGET.file], false));
    first.push(await time(folder, watch, true));
  }
  return [`${median(cold)} ms`, `${median(first)} ms`, (median(first) / median(cold)).toFixed(2)];
}

async function main() {
  console.log('| Runner | Files | Cold run of one file | First run starts after | Ratio |\n|---|---|---|---|---|');
  for (const runner of chosenRunners()) {
    for (const fileCount of FILE_COUNTS) {
      console.log(
        `| ${[runner, fileCount, ...(await inProject(runner, (folder) => measure(folder, runner, fileCount)))].join(' | ')} |`,
      );
    }
  }
}

main();
