// Times the team's report over the results of many builds, in each of which 100 flakes fail.
//   node npm/scripts/bench/report.js     after `npm run build`
'use strict';
const fs = require('node:fs');
const path = require('node:path');
const { FLAKERAD, ROOT, inProject, median, node } = require('./support.js');

const BUILD_COUNTS = [100, 1000];
const FLAKES = 100;
const REPEATS = 3;

/**
 * @param {string} folder
 * @param {number} builds
 */
function measure(folder, builds) {
  const history = fs.readFileSync(path.join(ROOT, 'fixtures', 'releases', '1', 'history.jsonl'), 'utf8');
  const sample = JSON.parse(history.split('\n')[0]);
  const diagnoses = Array.from({ length: FLAKES }, (_, n) => ({
    ...sample,
    test: { ...sample.test, name: `flake ${n}` },
    sites: [{ ...sample.sites[0], line: n + 1 }],
    failedByItself: true,
  }));
  fs.mkdirSync(path.join(folder, 'results'));
  for (let build = 0; build < builds; build++) {
    const run = { startedAt: new Date(build * 3_600_000), commit: null, build: `${build}` };
    const text = JSON.stringify({ version: 1, diagnoses, undiagnosed: [], run });
    fs.writeFileSync(path.join(folder, 'results', `${build}.json`), text);
  }
  const runs = Array.from({ length: REPEATS }, () => node(folder, [FLAKERAD, 'report', 'results']));
  if (!runs[0].stdout.includes(`${FLAKES} flakes in the results of ${builds} builds`))
    throw new Error(`a wrong result: ${runs[0].stdout}${runs[0].stderr}`);
  return median(runs.map(({ ms }) => ms));
}

async function main() {
  console.log('| Builds | Report |\n|---|---|');
  for (const builds of BUILD_COUNTS)
    console.log(`| ${builds} | ${await inProject('node', (folder) => measure(folder, builds))} ms |`);
}

main();
