// Times `flakehunter analyse` on generated reports, beside saxes doing no more than parse them.
//   node npm/scripts/bench/reader.js [--runs 100]     after `npm run build`
'use strict';
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { ROOT } = require('./support.js');

const [SUITES, CASES, ROUNDS] = [200, 50, 5];
const MESSAGES = ['connect ECONNREFUSED 127.0.0.1:', 'Test timed out in 5000ms. pid ', 'no &quot;cart&quot; on port '];
const SAXES = `
  const { SaxesParser } = require(${JSON.stringify(require.resolve('saxes'))});
  let cases = 0;
  for (const file of process.argv.slice(1)) {
    const parser = new SaxesParser();
    parser.on('opentag', ({ name }) => (cases += name === 'testcase'));
    parser.on('text', () => {});
    parser.write(fs.readFileSync(file, 'utf8')).close();
  }
  console.log(cases);`;
/** Preloaded, so that each process reports on itself on any platform. */
const USAGE = "process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())));";

/**
 * One test in ten is flaky, and fails one run in five with a stack of 1 KB.
 * @param {number} run
 * @param {number} suite
 * @param {number} test
 */
function testCase(run, suite, test) {
  const file = `src/module${suite}/feature.test.ts`;
  const time = (((run * 31 + test * 17) % 200) / 1000).toFixed(3);
  const start = `    <testcase classname="${file}" name="feature ${suite} &gt; handles case ${test} correctly" time="${time}"`;
  if (test % 10 !== 0 || (run + suite) % 5 !== 0) return `${start}/>\n`;
  const message = `${MESSAGES[run % MESSAGES.length]}${32768 + run}`;
  const stack = `\n    at Object.&lt;anonymous&gt; (/project/${file}:${test + 1}:7)`.repeat(13);
  return `${start}>\n      <failure message="${message}">Error: ${message}${stack}</failure>\n    </testcase>\n`;
}

/** @param {number} run */
function report(run) {
  const suites = Array.from({ length: SUITES }, (_, suite) => {
    const cases = Array.from({ length: CASES }, (_, test) => testCase(run, suite, test));
    return `  <testsuite name="src/module${suite}/feature.test.ts">\n${cases.join('')}  </testsuite>\n`;
  });
  return `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>\n${suites.join('')}</testsuites>\n`;
}

/**
 * @param {string} folder
 * @param {string[]} args
 * @param {(printed: any) => boolean} isRight
 */
function measure(folder, args, isRight) {
  const start = performance.now();
  const { stdout, stderr } = spawnSync(process.execPath, ['--require', './usage.js', ...args], {
    cwd: folder,
    encoding: 'utf8',
    maxBuffer: 1 << 30,
  });
  const wall = (performance.now() - start) / 1000;
  if (!stdout || !isRight(JSON.parse(stdout))) throw new Error(`a reader gave the wrong counts\n${stderr}`);
  /** @type {NodeJS.ResourceUsage} */
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr);
  return { wall, cpu: (userCPUTime + systemCPUTime) / 1e6, memory: maxRSS / 1024 };
}

/** @param {ReturnType<typeof measure>[]} rounds */
function medians(rounds) {
  /** @param {'wall' | 'cpu' | 'memory'} figure */
  const median = (figure) => rounds.map((round) => round[figure]).sort((a, b) => a - b)[rounds.length >> 1];
  return { wall: median('wall'), cpu: median('cpu'), memory: median('memory') };
}

const runs = Number(parseArgs({ options: { runs: { type: 'string', default: '100' } } }).values.runs);
if (!Number.isInteger(runs) || runs < 5) throw new Error('--runs takes a whole number from 5');
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'reader-bench-'));
process.on('exit', () => fs.rmSync(folder, { recursive: true }));
fs.writeFileSync(path.join(folder, 'usage.js'), USAGE);
const files = Array.from({ length: runs }, (_, run) => `${run + 1}.xml`);
files.forEach((file, run) => fs.writeFileSync(path.join(folder, file), report(run)));

const results = runs * SUITES * CASES;
const analyse = [path.join(ROOT, 'npm', 'lib', 'flakehunter.js'), 'analyse', '--json', ...files];
// Taking turns spreads any other load on the machine over both.
const rounds = Array.from({ length: ROUNDS }, () => [
  measure(folder, ['--eval', SAXES, ...files], (cases) => cases === results),
  measure(folder, analyse, ({ flakes }) => flakes.length === (SUITES * CASES) / 10),
]);
const [saxes, ours] = [0, 1].map((reader) => medians(rounds.map((round) => round[reader])));

console.log(
  `${results.toLocaleString('en')} results in ${runs} reports, ${os.availableParallelism()} cores, median of ${ROUNDS}\n`,
);
console.log('| Reader | Wall, s | CPU, s | Peak memory, MiB | Times as fast |\n|---|---|---|---|---|');
for (const [name, { wall, cpu, memory }] of Object.entries({
  'saxes, parsing only': saxes,
  'flakehunter analyse': ours,
})) {
  console.log(
    `| ${name} | ${wall.toFixed(2)} | ${cpu.toFixed(2)} | ${memory.toFixed(0)} | ${(saxes.wall / wall).toFixed(1)} |`,
  );
}
