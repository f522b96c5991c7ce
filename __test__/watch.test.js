const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');
const { describe, test } = require('node:test');
const { diagnose } = require('..');
const { createProject, flakerad, start } = require('./support.js');

/** Each test's outcomes are fixed, so that these tests of what surrounds a diagnosis cannot fail by chance. */
const PROJECT = {
  'package.json': { scripts: { test: 'node --test' } },
  'cart.test.js': `const assert = require('node:assert');
    const { test } = require('node:test');
    const items = [];
    test('adds a gift', () => { items.push('gift'); });
    test('starts empty', () => assert.equal(items.length, 0, 'the cart has items'));`,
  'stock.test.js': `const assert = require('node:assert');
    const { test } = require('node:test');
    let stock = 1;
    test('is in stock', () => assert.equal(stock, 1, 'sold out'));
    test('sells the last one', () => { stock = 0; });`,
  'lock.test.js': `const fs = require('node:fs');
    require('node:test')('takes the lock', () => {
      if (!fs.existsSync('lock')) return fs.writeFileSync('lock', '');
      fs.rmSync('lock');
      throw new Error('locked, with password=hunter2');
    });`,
};

const history = async (cwd) => JSON.parse((await flakerad(['history', '--json'], { cwd })).stdout);

describe('watch', () => {
  test('prints plain progress, the verdict and a replay command, and records it', async (t) => {
    const cwd = createProject(t, { ...PROJECT, '.flakeradrc.json': { fast: true } });
    const { status, stdout, stderr } = await flakerad(['watch', 'starts empty'], { cwd });
    assert.equal(status, 0);
    assert.match(stderr, /^Diagnosing starts empty \(cart\.test\.js:5\)/);
    assert.match(
      stdout,
      /ORDER DEPENDENCY[^]*Failure[^]*Cause .*adds a gift[^]*Fix[^]*Confidence:\s+95.7%[^]*↻ baseline/,
    );
    assert.match(stdout, /\nnpx flakerad replay 'starts empty' .*'adds a gift'.*\n/);
    assert.match(stdout, /↻ baseline {8}▓{8} 4 of 4 failed/);
    assert.ok(!(stdout + stderr).includes('\x1b'));
    assert.equal((await history(cwd))[0].kind, 'polluter');
  });

  test('a history that cannot be written does not cost the verdict', async (t) => {
    const cwd = createProject(t, { ...PROJECT, '.flakerad': 'a file where the folder would be' });
    const { status, stdout } = await flakerad(['watch', 'starts empty', '--safe-mode', '--json'], { cwd });
    const { mode, baseline, notes } = JSON.parse(stdout);
    assert.deepEqual([status, mode, baseline.failed > 0], [0, 'safe', true]);
    assert.match(notes.at(-1), /not in the history/);
  });

  test('Ctrl-C prints the evidence so far', async (t) => {
    const cwd = createProject(t, PROJECT);
    const { child, output, finished } = start('flakerad', ['watch', 'takes the lock', '--reruns', '500'], { cwd });
    while (!output.stderr.includes('a run')) await once(child.stderr, 'data');
    child.kill('SIGINT');
    const { signal, stdout } = await finished;
    assert.equal(signal, 'SIGINT');
    assert.match(stdout, /DIAGNOSTIC VERDICT: INCONCLUSIVE/);
  });

  test('bad input is exit 2, with nothing on stdout', async (t) => {
    const cwd = createProject(t, PROJECT);
    const cases = [
      [[], /<PATTERN>/],
      [['no such thing'], /no test matches/],
      [['starts empty', '--file', 'gone.test.js'], /gone\.test\.js/],
      [['starts empty', '--reruns', '0'], /--reruns/],
      [['starts empty', '--max-time', '60'], /a number and a unit/],
      [['starts empty', '--failure', 'junit.xml'], /cannot read .*junit\.xml/],
    ];
    for (const [args, message] of cases) {
      const { status, stdout, stderr } = await flakerad(['watch', ...args], { cwd });
      assert.deepEqual([status, stdout], [2, '']);
      assert.match(stderr, message);
    }
  });

  test('a model is asked only about what no control explains, and the key stays unseen', async (t) => {
    const requests = [];
    const server = http.createServer(async (request, response) => {
      requests.push({ key: request.headers.authorization, body: (await request.toArray()).join('') });
      response.end(JSON.stringify({ choices: [{ message: { content: '{"cause":"leftover-state"}' } }] }));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.after(() => server.close());
    const model = { url: `http://127.0.0.1:${server.address().port}/v1`, name: 'stub' };
    const cwd = createProject(t, { ...PROJECT, '.flakeradrc.json': { model } });
    const env = { FLAKERAD_API_KEY: 'the-private-key' };

    await flakerad(['watch', 'starts empty', '--safe-mode'], { cwd, env });
    // Not in fast mode, whose confidence would let luck name a cause now and then.
    const { stdout, stderr } = await flakerad(['watch', 'takes the lock'], { cwd, env });
    const [unexplained, other] = await history(cwd);
    assert.deepEqual([unexplained.verdict, unexplained.confidence], ['environment-dependent', null]);
    assert.deepEqual([unexplained.suggestion.cause, other.suggestion], ['leftover-state', null]);
    assert.match(stdout, /Unproven: the model stub/);
    assert.deepEqual(
      requests.map(({ key }) => key),
      ['Bearer the-private-key'],
    );
    assert.match(requests[0].body, /locked, with password=\[masked\]/);
    assert.doesNotMatch(stdout + stderr + JSON.stringify(unexplained), /the-private-key/);
  });
});

test("a replay refuses a browser's flags for any other test, before it runs", async (t) => {
  const cwd = createProject(t, PROJECT);
  for (const flags of [['--headed'], ['--trace', 'on']]) {
    const { status, stderr } = await flakerad(['replay', 'takes the lock', ...flags], { cwd });
    assert.deepEqual([status, fs.existsSync(path.join(cwd, 'lock'))], [2, false]);
    assert.match(stderr, /for a test in a browser/);
  }
});

describe('ci', () => {
  test("diagnoses the suite's failure, annotates its line and stays red", async (t) => {
    const cwd = createProject(t, PROJECT);
    const env = { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: path.join(cwd, 'summary.md') };
    const { status, stdout } = await flakerad(['ci', '--fast'], { cwd, env });
    assert.equal(status, 1);
    assert.match(stdout, /^::error file=cart\.test\.js,line=5,title=ORDER DEPENDENCY%3A starts empty::Replay: npx/m);
    assert.match(
      fs.readFileSync(env.GITHUB_STEP_SUMMARY, 'utf8'),
      /Cause:\*\* .*adds a gift[^]*```sh\nnpx flakerad replay/,
    );
  });

  test('a latent finding is a warning, unless a report shows the same failure', async (t) => {
    const failure = `<failure message="sold out">AssertionError: sold out\n    at TestContext.x (/ci/stock.test.js:4:38)</failure>`;
    const report = `<testsuites><testcase classname="test" name="is in stock">${failure}</testcase></testsuites>`;
    const cwd = createProject(t, { ...PROJECT, 'junit.xml': report });
    const ci = (...args) => flakerad(['ci', '--fast', ...args], { cwd, env: { GITHUB_ACTIONS: 'true' } });

    const named = await ci('is in stock');
    assert.equal(named.status, 0);
    assert.match(named.stdout, /^::warning file=stock\.test\.js,line=4,title=ORDER DEPENDENCY \(LATENT\)/m);

    const reported = await ci('--from-junit', 'junit.xml', '--json');
    const [{ kind, latent, failedByItself }] = JSON.parse(reported.stdout).diagnoses;
    assert.deepEqual([reported.status, kind, latent, failedByItself], [1, 'polluter', false, true]);
    assert.match(reported.stderr, /^::error file=stock\.test\.js/m);
  });
});

describe('diagnose()', () => {
  test('reports its progress, and resolves to what the history holds', async (t) => {
    const cwd = createProject(t, PROJECT);
    const steps = new Set();
    const diagnosis = await diagnose('starts empty', { cwd, fast: true, onProgress: ({ type }) => steps.add(type) });
    assert.equal(diagnosis.culprits[0].name, 'adds a gift');
    assert.deepEqual(await history(cwd), [diagnosis]);
    for (const type of ['resolved', 'condition', 'search']) assert.ok(steps.has(type), type);
  });

  test('stops when its signal aborts, or its listener throws', async (t) => {
    const options = { cwd: createProject(t, PROJECT), reruns: 500 };
    const controller = new AbortController();
    const onProgress = ({ runs }) => runs > 0 && controller.abort();
    const error = await diagnose('starts empty', { ...options, signal: controller.signal, onProgress }).catch(
      (it) => it,
    );
    assert.deepEqual([error.name, error.diagnosis.verdict], ['AbortError', 'inconclusive']);

    await assert.rejects(diagnose('starts empty', { ...options, onProgress: () => assert.fail('mine') }), /mine/);
  });
});
