// Times a diagnosis of the random and the order flake in fixtures/shop, against 32 cold runs of the same file.
//   node npm/scripts/bench/diagnosis.js [jest|vitest|mocha|node]...     after `npm run build`
'use strict';
const fs = require('node:fs');
const path = require('node:path');
const { COLD_RUNS, FLAKERAD, ROOT, RUNNERS, chosenRunners, inProject, median, node } = require('./support.js');

const SHOP = path.join(ROOT, 'fixtures', 'shop');
const FLAKES = [
  { pattern: 'refreshes before it expires', file: 'test/session.test.js', kind: 'random' },
  { pattern: 'cart starts empty', file: 'test/cart.test.js', kind: 'polluter' },
];
const REPEATS = 3;

/**
 * @param {string} folder
 * @param {string} runner
 * @param {(typeof FLAKES)[number]} flake
 */
function measure(folder, runner, { pattern, file, kind }) {
  fs.cpSync(path.join(SHOP, 'src'), path.join(folder, 'src'), { recursive: true });
  const text = fs.readFileSync(path.join(SHOP, file), 'utf8').replace(/.*'node:test'.*\n/, RUNNERS[runner].header);
  fs.writeFileSync(path.join(folder, file), text.replaceAll('test(', 'it('));
  const rounds = Array.from({ length: REPEATS }, () => {
    const cold = median(Array.from({ length: REPEATS }, () => node(folder, [...RUNNERS[runner].cold, file]).ms));
    const { stdout, ms } = node(folder, [FLAKERAD, 'watch', pattern, '--json']);
    if (JSON.parse(stdout).kind !== kind) throw new Error(`a wrong verdict under ${runner}: ${stdout}`);
    return { cold, ms };
  });
  const [cold, ms] = [median(rounds.map((round) => round.cold)), median(rounds.map((round) => round.ms))];
  return [kind, `${cold} ms`, `${(ms / 1000).toFixed(1)} s`, (ms / (COLD_RUNS * cold)).toFixed(2)];
}

async function main() {
  console.log(`| Runner | Flake | Cold run | Diagnosis | Over ${COLD_RUNS} cold runs |\n|---|---|---|---|---|`);
  for (const runner of chosenRunners()) {
    for (const flake of FLAKES) {
      console.log(
        `| ${[runner, ...(await inProject(runner, (folder) => measure(folder, runner, flake)))].join(' | ')} |`,
      );
    }
  }
}

main();
