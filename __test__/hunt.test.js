const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { describe, it } = require('node:test');
const { huntAsDocumented } = require('./suites.js');
const { createProject, flakehunter, flakerad, start } = require('./support.js');

const report = (inside = '') => `<testsuite name="cart"><testcase name="adds">${inside}</testcase></testsuite>`;
const PASS = report();
const FAIL = report('<failure message="got 500"/>');

/** A runner that plays one step of steps.json on each run. */
const RUNNER = `
  const fs = require('node:fs');
  fs.appendFileSync('runs', '.');
  const { xml, code, say, hang } = require('./steps.json')[fs.statSync('runs').size - 1];
  if (xml !== undefined) fs.writeFileSync('out/junit.xml', xml);
  if (say) console.error(say);
  if (hang) setInterval(() => {}, 1000);
  process.exitCode = code;
`;

function scripted(t, steps, flags = [], files = {}) {
  const cwd = createProject(t, { 'runner.js': RUNNER, 'steps.json': steps, ...files });
  return [['--reports', 'out', '--runs', `${steps.length}`, ...flags, '--', 'node', 'runner.js'], { cwd }];
}

for (const runner of ['Vitest', 'Jest']) {
  it(`hunts a ${runner} suite, and its file that sometimes does not load`, async (t) => {
    const { flakes } = await huntAsDocumented(t, runner, 'javascript');
    assert.deepEqual(flakes[0].watch, ['watch', 'checkout › charges the card', '--file', 'checkout.test.js']);
    const others = flakes.slice(1).map(({ id, failedRuns, total }) => [id, failedRuns, total]);
    assert.deepEqual(others, [['prices.test.js', [3], 5]]);
    assert.match(flakes[1].failures[0].message, /the price list is locked/);
  });
}

describe('flakehunter', () => {
  it('puts results on stdout and progress on stderr, as flakerad hunt too', async (t) => {
    const [args, options] = scripted(t, [{ xml: PASS }, { xml: FAIL, code: 1 }]);
    const { status, stdout, stderr } = await flakerad(['hunt', ...args], options);
    assert.equal(status, 1);
    assert.match(stdout, /^1 flaky test across 2 runs\n\n50% +cart › adds\n +failed 1\/2 runs, on 2\n +×1 got 500\n/);
    assert.match(stderr, /^run 1\/2: 1 test, none failed .*\nrun 2\/2: 1 test, 1 failed .*\n$/);
  });

  it('neither reads nor deletes what was in the folder', async (t) => {
    const [args, { cwd }] = scripted(t, [{ xml: PASS }, { xml: PASS }], ['--json'], { 'out/old.xml': FAIL });
    const { runs, flakes, broken } = JSON.parse((await flakehunter(args, { cwd })).stdout);
    assert.deepEqual([runs, flakes, broken], [2, [], []]);
    assert.equal(fs.readFileSync(path.join(cwd, 'out', 'old.xml'), 'utf8'), FAIL);
  });

  it("stops at a run with no report, with its output and its runner's flag", async (t) => {
    const steps = [{ xml: PASS }, { say: 'pytest \x1b]0;title\x07crashed', code: 3 }, { xml: PASS }];
    const { status, stdout, stderr } = await flakehunter(...scripted(t, steps));
    assert.equal(status, 2);
    assert.match(stderr, /run 2 ended with exit code 3, and it wrote no report to out \(what is there is from before/);
    assert.match(stderr, /\| pytest .*crashed\n.*\n {2}pytest: --junitxml=out.junit\.xml\n--keep-going/);
    assert.ok(!stderr.includes('\x1b'));
    assert.match(stdout, /The hunt stopped after 1 run of 3/);
  });

  it('leaves a cut-off run out of the rates with --keep-going', async (t) => {
    const steps = [{ xml: PASS }, { xml: FAIL.slice(0, 50) }, { xml: FAIL }];
    const { stdout, stderr } = await flakehunter(...scripted(t, steps, ['--keep-going', '--json']));
    const { runs, leftOutRuns, flakes } = JSON.parse(stdout);
    assert.deepEqual([runs, leftOutRuns, flakes[0].failedRuns, flakes[0].rate], [2, [2], [3], 0.5]);
    assert.match(stderr, /junit\.xml is cut off/);
  });

  it('counts a run that fails with no failing test', async (t) => {
    const steps = [{ xml: PASS }, { xml: PASS, code: 1, say: 'Unhandled rejection' }];
    const { status, stdout, stderr } = await flakehunter(...scripted(t, steps));
    assert.equal(status, 1);
    assert.match(stdout, /50% +\(the test command itself\)/);
    assert.match(stderr, /none failed, but the exit code was 1.*\n.*\n {2}\| Unhandled rejection/);
  });

  it('is never green when no test ran', async (t) => {
    const empty = await flakehunter(...scripted(t, [{ xml: '<testsuites/>', code: 1, say: 'SyntaxError' }]));
    assert.deepEqual([empty.status, empty.stdout], [2, '']);
    assert.match(empty.stderr, /no run reported any test.*\n.*SyntaxError/);
    assert.equal((await flakehunter(...scripted(t, [{}], ['--keep-going']))).status, 2);
  });

  it('reports the runs so far on Ctrl-C', async (t) => {
    const steps = [{ xml: PASS }, { xml: FAIL }, { xml: FAIL, hang: true }];
    const { child, output, finished } = start('flakehunter', ...scripted(t, steps, ['--json']));
    while (!output.stderr.includes('run 2/3')) await once(child.stderr, 'data');
    child.kill('SIGINT');
    const { signal, stdout } = await finished;
    const { runs, flakes } = JSON.parse(stdout);
    assert.deepEqual([signal, runs, flakes[0].failedRuns], ['SIGINT', 2, [2]]);
  });

  it('gives one quoted word to the shell, and takes a file as --reports', async (t) => {
    const cwd = createProject(t, { 'pass.xml': PASS });
    const args = ['--reports', 'new/r.xml', '--', 'true && cp -p pass.xml new/r.xml'];
    assert.match((await flakehunter(args, { cwd })).stdout, /^No flaky tests surfaced in 5 runs\n\n.* up to 45% /);
  });

  it('says what is wrong with its arguments', async (t) => {
    const cwd = createProject(t, { 'empty.xml': '' });
    for (const [args, cause] of [
      ['-- node', /--reports <DIR>/],
      ['--reports out --runs 0 -- node', /--runs/],
      ['--reports out --fail-at 101 -- node', /from 0 to 100/],
      ['--reports out -- no-such-runner', /no program called "no-such-runner"/],
      ['analyse gone.xml', /cannot read gone\.xml/],
      ['analyse empty.xml', /empty\.xml is empty/],
    ]) {
      const { status, stdout, stderr } = await flakehunter(args.split(' '), { cwd });
      assert.deepEqual([status, stdout], [2, '']);
      assert.match(stderr, cause);
    }
  });
});

describe('flakehunter analyse', () => {
  const files = { 'pass/deep/a.xml': PASS, 'fail.xml': FAIL };

  it('sets its exit code by --fail-at and --fail-on-broken', async (t) => {
    const cwd = createProject(t, files);
    for (const [args, expected] of [
      ['pass fail.xml --fail-at 50%', 1],
      ['pass fail.xml --fail-at 50.1', 0],
      ['pass pass --fail-at 0 --fail-on-broken', 0],
      ['fail.xml fail.xml', 0],
      ['fail.xml fail.xml --fail-on-broken', 1],
    ]) {
      assert.equal((await flakehunter(['analyse', ...args.split(' ')], { cwd })).status, expected, args);
    }
  });

  it('prints as JSON what the library returns, and writes a job summary on GitHub', async (t) => {
    const { analyse, parseRun } = require('..');
    const cwd = createProject(t, files);
    const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: path.join(cwd, 'summary.md') };
    const { stdout } = await flakehunter(['analyse', 'pass', 'fail.xml', '--format', 'json'], { cwd, env });
    const runs = [PASS, FAIL].map((xml, index) => ({ run: index + 1, results: parseRun([xml]) }));
    assert.deepEqual(JSON.parse(stdout), analyse(runs));
    assert.match(fs.readFileSync(env.GITHUB_STEP_SUMMARY, 'utf8'), /## flakehunter: 1 flaky test across 2 runs/);
  });
});
