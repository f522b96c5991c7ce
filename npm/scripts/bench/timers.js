// Measures what the hooks add to a node:test process that sets 20,000 timers.
// Usage: node npm/scripts/bench/timers.js [repeats]
'use strict';
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, inProject, median } = require('./support.js');

const COUNT = 20_000;
const REPEATS = Number(process.argv[2] ?? 9);
const FILE = 'test/timers.test.js';

/** Each is the body of a loop over `index`. The test ends when `tick` has been called once for each. */
const SHAPES = {
  'all at once': 'setTimeout(() => tick(), index % 20);',
  'half cleared': 'const timer = setTimeout(() => tick(), index % 20); if (index % 2) { clearTimeout(timer); tick(); }',
  'each clears the last': 'if (last) { clearTimeout(last); tick(); } last = setTimeout(() => tick(), 20);',
};

/** @type {Record<string, Partial<import('../../hooks/protocol.js').Plan> | undefined>} */
const MODES = {
  'no hooks': undefined,
  probe: { probe: true },
  '--late': {
    setting: {
      order: { mode: 'alone' },
      pace: { mode: 'schedule', prompt: false, delays: [{ kind: 'late', call: `fs.stat@${FILE}#1.1`, ms: 100 }] },
    },
  },
  '--prompt': { setting: { order: { mode: 'alone' }, pace: { mode: 'prompt' } } },
};

/** @param {string} shape */
const testOf = (shape) => `
  const uptime = process.uptime;
  require('node:test').test('timers', async () => {
    const started = uptime();
    await new Promise((resolve) => {
      let [left, last] = [${COUNT}];
      const tick = () => --left || resolve();
      for (let index = 0; index < ${COUNT}; index++) { ${shape} }
    });
    require('node:fs').writeFileSync('inside', String((uptime() - started) * 1000));
  });`;

/**
 * Starts the test's process as a trial does, with its plan waiting.
 * @param {string} root
 * @param {(typeof MODES)[string]} mode
 * @returns {[wallMs: number, insideMs: number]}
 */
function run(root, mode) {
  const folder = fs.mkdtempSync(path.join(root, 'worker-'));
  const target = { name: 'timers', file: FILE, occurrence: 0 };
  const plan = { task: 'run', files: [FILE], target, setting: { order: { mode: 'alone' } }, probe: false, ...mode };
  const [hook, preload] = [path.join(ROOT, 'npm', 'hooks', 'runners', 'node.js'), path.join(folder, 'preload.js')];
  const [planFile, signal, records] = ['plan.json', 'go-', 'records'].map((name) => path.join(folder, name));
  /** @type {import('../../hooks/protocol.js').Brief} */
  const brief = {
    root,
    entry: null,
    project: null,
    preload,
    plan: planFile,
    signal,
    records,
    abandon: `${signal}abandon`,
    mark: `${signal}mark`,
    commons: folder,
    allowRemote: false,
    isGuest: false,
    isParallel: false,
    forkPreload: null,
    shortcuts: [],
  };
  fs.writeFileSync(planFile, JSON.stringify(plan));
  fs.writeFileSync(signal, '');
  fs.writeFileSync(preload, `require(${JSON.stringify(hook)}).start(${JSON.stringify(brief)});`);
  fs.rmSync(path.join(root, 'inside'), { force: true });
  // It slows every start of Node, which would flatter the ratio.
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };
  const started = performance.now();
  spawnSync(process.execPath, mode ? ['--require', preload, FILE] : [FILE], { cwd: root, env, stdio: 'ignore' });
  return [performance.now() - started, Number(fs.readFileSync(path.join(root, 'inside'), 'utf8'))];
}

/** @param {string} root */
function measure(root) {
  for (const [name, shape] of Object.entries(SHAPES)) {
    fs.writeFileSync(path.join(root, FILE), testOf(shape));
    // The modes take turns, so that a busy spell falls on all alike.
    const rounds = Array.from({ length: REPEATS }, () => Object.values(MODES).map((mode) => run(root, mode)));
    /** @type {(mode: number, part: number) => number} */
    const medianOf = (mode, part) => median(rounds.map((round) => round[mode][part]));
    for (const [index, mode] of Object.keys(MODES).entries()) {
      const ratio = (medianOf(index, 0) / medianOf(0, 0)).toFixed(2);
      console.log(`| ${name} | ${mode} | ${medianOf(index, 0)} ms | ${ratio} | ${medianOf(index, 1)} ms |`);
    }
  }
}

console.log('| Timers | Run | Process | Ratio | Inside the test |\n|---|---|---|---|---|');
inProject('node', measure);
