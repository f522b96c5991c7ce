// Diagnoses the Playwright tests of fixtures/browser, scores them by its expected.json, and times each against 32 cold runs.
//   node npm/scripts/bench/browser.js [<regex of files>]     after `npm run build`
'use strict';
const fs = require('node:fs');
const path = require('node:path');
const { COLD_RUNS, FLAKERAD, ROOT, inProject, median, node } = require('./support.js');

const CASES = path.join(ROOT, 'fixtures', 'browser');
const REPEATS = 3;

/** @typedef {{ name: string, file: string, kinds: string[], lines: string[], culprits?: string[] }} Label */

/**
 * What is wrong with a diagnosis, if anything is.
 * @param {string} folder
 * @param {Label} label
 * @param {import('flakerad').Diagnosis} diagnosis
 */
function fault(folder, { kinds, lines, culprits }, { kind, verdict, sites: [site], replay, ...diagnosis }) {
  if (kinds.length === 0) return verdict === 'not-reproduced' ? undefined : 'not cleared';
  if (!kind || !replay || !kinds.includes(kind)) return kind ? 'another cause' : 'no cause';
  if (culprits && diagnosis.culprits.map(({ name }) => name).join() !== culprits.join()) return 'other culprits';
  // A polluter and a time zone are no one line's doing.
  if (!['polluter', 'time-zone'].includes(kind) && !lines.includes(`${site?.file}:${site?.line}`))
    return 'another line';
  const replays = Array.from({ length: REPEATS }, () => node(folder, [FLAKERAD, ...replay]).status);
  return replays.every((status) => status === 1) ? undefined : 'a replay passed';
}

/**
 * @param {string} folder
 * @param {Label} label
 */
function measure(folder, label) {
  const plain = [
    'node_modules/@playwright/test/cli.js',
    'test',
    label.file,
    '-g',
    String(label.name.split(' › ').at(-1)),
  ];
  const cold = median(Array.from({ length: REPEATS }, () => node(folder, plain).ms));
  const { stdout, stderr, ms } = node(folder, [FLAKERAD, 'watch', label.name, '--json']);
  if (!stdout) return [label.file, stderr.trim().split('\n').at(-1)];
  const diagnosis = JSON.parse(stdout);
  const [site] = diagnosis.sites;
  const found = [diagnosis.kind ?? diagnosis.verdict, site ? `${site.file}:${site.line}` : ''];
  const speed = [diagnosis.totalRuns, `${(ms / 1000).toFixed(0)} s`, (ms / (COLD_RUNS * cold)).toFixed(2)];
  return [label.file, ...found, fault(folder, label, diagnosis) ?? 'right', ...speed];
}

inProject('node', (folder) => {
  fs.cpSync(CASES, folder, { recursive: true, filter: (file) => !file.endsWith('expected.json') });
  /** @type {Label[]} */
  const labels = JSON.parse(fs.readFileSync(path.join(CASES, 'expected.json'), 'utf8'));
  console.log(
    `| File | Found | Line | Is | Runs | Time | Over ${COLD_RUNS} cold runs |\n|---|---|---|---|---|---|---|`,
  );
  for (const label of labels.filter(({ file }) => new RegExp(process.argv[2] ?? '').test(file)))
    console.log(`| ${measure(folder, label).join(' | ')} |`);
});
