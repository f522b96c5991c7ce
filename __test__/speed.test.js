// The fast clock must be a slower machine. Seeded programs give the same under it, under real pauses and under faketime.
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const { test } = require('node:test');
const { Generator } = require('../npm/hooks/controls/generator.js');
const { createProject, flakerad } = require('./support.js');

const FACTOR = 8;
const SEEDS = [1, 2, 3, 4];
const IS_LINUX = process.platform === 'linux';

/**
 * Each program sets timers and then works. It can only take longer than planned, so a timer is either overtaken by the
 * slowed work with much to spare, or an hour long. At full speed the first kind mostly outlasts the work.
 */
function planOf(seed) {
  const generator = new Generator(String(seed));
  const between = (least, most) => least + Math.floor(generator.fraction() * (most - least));
  const workMs = between(40, 60);
  const timers = Array.from({ length: between(2, 5) }, () => between(workMs, workMs * 2));
  return { workMs, timers: [...timers, 3_600_000], where: ['here', 'child', 'script', 'thread'][seed % 4] };
}

const PROGRAM = `#!/usr/bin/env node
  const threads = require('node:worker_threads');
  async function run({ workMs, timers }) {
    const clocks = () => [Date.now(), performance.now(), Number(process.hrtime.bigint()) / 1e6];
    const [fired, before] = [[], clocks()];
    const handles = timers.map((ms) => setTimeout(() => fired.push(ms), ms));
    // The processor's time is on no clock that is run fast.
    const cpuMs = () => (process.cpuUsage().user + process.cpuUsage().system) / 1000;
    for (const end = cpuMs() + workMs; cpuMs() < end; );
    await new Promise((resolve) => setTimeout(resolve, 1));
    handles.forEach(clearTimeout);
    const haveMoved = clocks().map((now, index) => now - before[index] >= 2 * workMs);
    const waitedFrom = performance.now();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    return { fired: fired.sort((a, b) => a - b), haveMoved, hasWaited: performance.now() - waitedFrom >= 19 };
  }
  async function runAt(plan) {
    const [{ execFileSync }, json] = [require('node:child_process'), JSON.stringify(plan)];
    if (plan.where === 'here') return run(plan);
    if (plan.where === 'child') return JSON.parse(execFileSync(process.execPath, [__filename, json]));
    if (plan.where === 'script') return JSON.parse(execFileSync('./program', [json]));
    const thread = new threads.Worker(__filename, { workerData: plan });
    return (await require('node:events').once(thread, 'message'))[0];
  }
  if (!threads.isMainThread) run(threads.workerData).then((it) => threads.parentPort.postMessage(it));
  else if (require.main === module) run(JSON.parse(process.argv[2])).then((it) => console.log(JSON.stringify(it)));
  module.exports = async (plans) => { const all = []; for (const plan of plans) all.push(await runAt(plan)); return all; };
`;

const PLANS = SEEDS.map(planOf).filter(({ where }) => where !== 'script' || process.platform !== 'win32');
const EXPECTED = PLANS.map(({ timers }) => ({
  fired: timers.slice(0, -1).toSorted((a, b) => a - b),
  haveMoved: [true, true, true],
  hasWaited: true,
}));

function projectWith(t, expression) {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'node --test' } },
    program: PROGRAM,
    'a.test.js': `const fs = require('node:fs');
      require('node:test').test('tells', async () => { throw new Error(JSON.stringify(await (${expression}))); });`,
  });
  require('node:fs').chmodSync(`${cwd}/program`, 0o755);
  return cwd;
}

async function toldAt(t, factor, expression, env) {
  const cwd = projectWith(t, expression);
  const { stdout, stderr } = await flakerad(['replay', 'tells', '--slowdown', `${factor}`, '--json'], { cwd, env });
  const { message } = JSON.parse(stdout || assert.fail(stderr)).failure;
  assert.doesNotThrow(() => JSON.parse(message), message);
  return JSON.parse(message);
}

const ALL_PROGRAMS = `require('./program')(${JSON.stringify(PLANS)})`;

test('the programs under a fast clock', { skip: !IS_LINUX }, async (t) => {
  assert.deepEqual(await toldAt(t, FACTOR, ALL_PROGRAMS), EXPECTED);
});

test('the programs under real pauses', async (t) => {
  // Pauses come from another process, which a busy machine may hold up. So only the test's own count shows them.
  const counting = `(async () => { let pauses = 0; process.on('SIGCONT', () => pauses++);
    while (process.platform !== 'win32' && pauses < 3) await new Promise((resolve) => setTimeout(resolve, 5));
    return ${ALL_PROGRAMS}; })()`;
  const results = await toldAt(t, FACTOR, counting, { FLAKERAD_WITHOUT: 'fast-clock' });
  for (const [index, { fired, hasWaited }] of results.entries())
    assert.deepEqual([fired, hasWaited], [EXPECTED[index].fired.slice(0, fired.length), true]);
  assert.ok(results.some((result, index) => result.fired.length === EXPECTED[index].fired.length));
});

test('the programs under faketime', { skip: !IS_LINUX || Boolean(spawnSync('faketime', ['-v']).error) }, (t) => {
  const args = ['-f', `+0 x${FACTOR}`, process.execPath, 'program'];
  const cwd = projectWith(t, '0');
  const results = PLANS.map((plan) =>
    spawnSync('faketime', [...args, JSON.stringify(plan)], { cwd, encoding: 'utf8' }),
  );
  assert.deepEqual(
    results.map(({ stdout }) => JSON.parse(stdout)),
    EXPECTED,
  );
});

test('it runs as fast as asked, and files age with it', { skip: !IS_LINUX }, async (t) => {
  const measure = `(async () => {
    const real = () => parseFloat(fs.readFileSync('/proc/uptime', 'utf8')) * 1000;
    const first = [real(), Date.now(), real()];
    await new Promise((resolve) => setTimeout(resolve, 10_000));
    const before = Date.now();
    fs.writeFileSync('made', '');
    const { mtimeMs } = fs.statSync('made');
    return [first, [real(), Date.now(), real()], before, mtimeMs];
  })()`;
  const [[early, from, late], [soon, to, latest], before, mtimeMs] = await toldAt(t, 20, measure);
  // The uptime moves 10 ms at a time.
  assert.ok(to - from >= 20 * (soon - late - 11) && to - from <= 20 * (latest - early + 11), `${to - from} ms`);
  assert.ok(mtimeMs > before - 1000 && mtimeMs <= to + 1, `${mtimeMs} is not from ${before} to ${to}`);
});

test('a child has the date of its parent, and is no older for that', { skip: !IS_LINUX }, async (t) => {
  const measure = `(async () => {
    await new Promise((resolve) => setTimeout(resolve, 20_000));
    const [before, args] = [Date.now(), ['-p', 'JSON.stringify([Date.now(), process.uptime() * 1000])']];
    return [before, ...JSON.parse(require('node:child_process').execFileSync(process.execPath, args)), Date.now()];
  })()`;
  const [before, date, ageMs, after] = await toldAt(t, 20, measure);
  assert.ok(before <= date && date <= after && ageMs <= after - before, `${[before, date, ageMs, after]}`);
});

test('no file overtakes a later one, whichever is read first', { skip: !IS_LINUX }, async (t) => {
  const measure = `(async () => {
    const pairs = [];
    for (let n = 0; n < 20; n++) {
      fs.writeFileSync('first', '');
      await new Promise((resolve) => setTimeout(resolve, 200));
      const second = await fs.promises.open('second', 'w');
      const later = (await second.stat()).mtimeMs;
      await new Promise((resolve) => setTimeout(resolve, 500));
      pairs.push([fs.statSync('first').mtimeMs, later]);
      await second.close();
    }
    return pairs.filter(([earlier, later]) => earlier > later);
  })()`;
  assert.deepEqual(await toldAt(t, 50, measure), []);
});

test('it never gets far enough ahead for code that prunes by age', { skip: !IS_LINUX }, async (t) => {
  const lead = `(() => {
    const realSeconds = () => parseFloat(fs.readFileSync('/proc/uptime', 'utf8'));
    for (const end = realSeconds() + 0.5; realSeconds() < end; );
    return Date.now();
  })()`;
  assert.ok((await toldAt(t, 500, lead)) <= Date.now() + 120_000);
});

test('a time that the test gives to a file stays as given', { skip: !IS_LINUX }, async (t) => {
  const drift = `(async () => {
    fs.writeFileSync('given', '');
    await new Promise((resolve) => setTimeout(resolve, 100));
    const given = new Date();
    fs.utimesSync('given', given, given);
    await new Promise((resolve) => setTimeout(resolve, 3000));
    return Math.abs(Math.round(fs.statSync('given').mtimeMs - given));
  })()`;
  assert.equal(await toldAt(t, 4, drift), 0);
});
