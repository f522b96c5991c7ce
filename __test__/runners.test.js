// What each runner's hook must do alike.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const { createProject, flakerad } = require('./support.js');

const RUNNERS = {
  node: {
    file: 'test/a.test.ts',
    header: "import { before as beforeAll, describe, test } from 'node:test';",
    files: { 'package.json': { scripts: { test: 'node --import tsx --require ./setup.cjs --test test/*.test.ts' } } },
  },
  mocha: {
    file: 'test/a.test.mjs',
    header: 'const [test, beforeAll] = [it, before];',
    files: {
      'package.json': { scripts: { test: 'mocha' } },
      '.mocharc.json': { require: './setup.cjs', retries: 3, bail: true },
    },
  },
  jasmine: {
    file: 'test/a.test.mjs',
    header: 'const test = it;',
    files: {
      'package.json': { scripts: { test: 'jasmine' } },
      'spec/support/jasmine.json': {
        spec_dir: '.',
        spec_files: ['test/*.mjs'],
        helpers: ['setup.cjs'],
        env: { stopOnSpecFailure: true, forbidDuplicateNames: false },
      },
    },
  },
  jest: {
    file: 'test/a.test.js',
    header: 'jest.retryTimes(3);',
    files: {
      'package.json': {
        scripts: { test: 'jest' },
        jest: { testEnvironment: 'jsdom', setupFilesAfterEnv: ['./setup.cjs'], workerIdleMemoryLimit: '1GB' },
      },
    },
  },
  vitest: {
    file: 'test/a.test.ts',
    header: "import { beforeAll, describe, test } from 'vitest';",
    files: {
      'package.json': { scripts: { test: 'vitest' } },
      'vitest.config.mjs': "export default { test: { setupFiles: ['./setup.cjs'], retry: 3, bail: 1 } };",
    },
  },
};

const TESTS = `
const ran = [];
const tell = (value) => { throw new Error(JSON.stringify(value)); };
describe('first', () => {
  test('fails', () => { ran.push('fails'); tell(ran); });
  test('twin', () => { ran.push('twin 0'); });
  test('twin', () => { ran.push('twin 1'); });
});
describe('second', () => {
  test('tells', () => tell({ ran, isSetUp: globalThis.isSetUp, draw: Math.random(), now: Date.now(), offset: new Date(0).getTimezoneOffset() }));
  test('later', () => { ran.push('later'); });
});
describe('unready', () => {
  beforeAll(() => tell('no database'));
  test('queries', () => {});
});
test('exits', () => process.exit(0));
`;

for (const [name, { file, header, files }] of Object.entries(RUNNERS)) {
  describe(name, () => {
    const project = (t, tests = TESTS) =>
      createProject(t, { ...files, 'setup.cjs': 'globalThis.isSetUp = true;', [file]: `${header}\n${tests}` });
    const replay = async (cwd, ...args) => {
      const { status, stdout, stderr } = await flakerad(['replay', ...args, '--json'], { cwd });
      assert.equal(status, 1, stderr);
      return JSON.parse(stdout).failure;
    };

    test('holds the seed, clock, zone and order, with set-up kept and retries and bail off', async (t) => {
      const after = [
        ['first › twin', '1'],
        ['first › fails', '0'],
        ['second › later', '0'],
      ].flatMap((id) => ['--after-in', file, ...id]);
      const held = ['--seed', '7', '--clock', '2031-01-31T12:00:00.123Z', '--zone', 'Asia/Kolkata'];
      const failure = await replay(project(t), 'second tells', ...held, ...after);
      assert.equal(failure.at, `${file}:4`);
      assert.deepEqual(JSON.parse(failure.message), {
        ran: ['twin 1', 'fails', 'later'],
        isSetUp: true,
        // Stored replay commands depend on this value.
        draw: 0.9820933278968925,
        now: Date.parse('2031-01-31T12:00:00.123Z'),
        offset: -330,
      });
    });

    test('a slower machine uses its limit up, unless that is lifted', async (t) => {
      const used = '(process.cpuUsage().user + process.cpuUsage().system)';
      const work = `for (const end = ${used} + 150_000; ${used} < end; );`;
      // Mocha sets its timer only when the test first waits.
      const wait = 'await new Promise((done) => setTimeout(done, 1));';
      const body = `async () => { ${wait} ${work} ${wait} throw new Error('in time'); }`;
      const cwd = project(
        t,
        name === 'node' ? `test('works', { timeout: 5000 }, ${body});` : `test('works', ${body});`,
      );
      assert.match((await replay(cwd, 'works', '--slowdown', '100')).message, /timeout|timed out/i);
      assert.equal((await replay(cwd, 'works', '--slowdown', '100', '--timeout-factor', '100')).message, 'in time');
    });

    test('a failed beforeAll, or an exit, fails the test', async (t) => {
      const cwd = project(t);
      assert.equal((await replay(cwd, 'unready queries')).message, '"no database"');
      assert.match((await replay(cwd, 'exits')).message, /process\.exit|process ended/);
    });

    test('a diagnosis blames the draw that decides, by its line in the source', async (t) => {
      const types = file.endsWith('.ts') ? 'interface Gone {\n  from: "the compiled file";\n}' : '\n\n';
      const cwd = project(
        t,
        `${types}\ntest('wins', () => {\n  Math.random();\n  if (Math.random() < 0.5) throw new Error('lost');\n});`,
      );
      const { stdout, stderr } = await flakerad(['watch', 'wins', '--reruns', '5', '--json'], { cwd });
      const { kind, sites, replay: args } = JSON.parse(stdout || assert.fail(stderr));
      assert.deepEqual(
        [kind, sites.map((site) => `${site.what} ${site.file}:${site.line}`)],
        ['random', [`Math.random() ${file}:7`]],
      );
      assert.equal((await flakerad(args, { cwd })).status, 1);
    });

    test('--scope suite runs earlier files first', async (t) => {
      const fsOf = name === 'jest' ? "const fs = require('node:fs');" : "import fs from 'node:fs';";
      const cwd = project(
        t,
        `${fsOf}\ntest('finds no lock', () => { if (fs.existsSync('lock')) throw new Error('locked'); });`,
      );
      const earlier = `${header}\n${fsOf}\ntest('locks', () => fs.writeFileSync('lock', ''));`;
      fs.writeFileSync(path.join(cwd, file.replace('/a.', '/0.')), earlier);
      assert.equal((await flakerad(['replay', 'finds no lock', '--in-order', '--scope', 'file'], { cwd })).status, 0);
      assert.equal((await replay(cwd, 'finds no lock', '--in-order', '--scope', 'suite')).message, 'locked');
    });

    test('a file that does not load is named, with its error', async (t) => {
      const cwd = project(t, "test('adds', () => {});\nthrow new Error('no such table');");
      const { status, stderr } = await flakerad(['watch', 'adds'], { cwd });
      assert.equal(status, 2);
      assert.match(stderr, /test\/a\.test\.\w+ does not load[^]*no such table/);
    });

    if (name !== 'jest' && name !== 'vitest') return;
    test('writes no snapshot', async (t) => {
      const imports = name === 'vitest' ? "import { expect } from 'vitest';" : '';
      const cwd = project(
        t,
        `${imports}test('renders', () => { expect(1).toMatchSnapshot(); expect(2).toMatchInlineSnapshot(); });`,
      );
      const source = fs.readFileSync(path.join(cwd, file), 'utf8');
      const { status, stderr } = await flakerad(['replay', 'renders'], { cwd });
      assert.deepEqual([status, stderr.includes('snapshot does not exist yet')], [2, true]);
      assert.deepEqual(fs.readdirSync(path.join(cwd, 'test')), [path.basename(file)]);
      assert.equal(fs.readFileSync(path.join(cwd, file), 'utf8'), source);
    });

    test('leaves a snapshot file as it is', async (t) => {
      const imports = name === 'vitest' ? "import { expect } from 'vitest';" : '';
      const cwd = project(t, `${imports}for (const n of [1, 2]) test('is ' + n, () => expect(n).toMatchSnapshot());`);
      const snapshot = path.join(cwd, 'test', '__snapshots__', `${path.basename(file)}.snap`);
      const header = '// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing';
      const text = `${header}\r\nexports[\`is 1 1\`] = \`1\`;\r\nexports[\`is 2 1\`] = \`2\`;\r\n`;
      fs.mkdirSync(path.dirname(snapshot));
      fs.writeFileSync(snapshot, text);
      assert.deepEqual(
        [(await flakerad(['replay', 'is 1'], { cwd })).status, fs.readFileSync(snapshot, 'utf8')],
        [0, text],
      );
    });
  });
}

test('under Mocha, loading another file can be the culprit, and hook-only files always load', async (t) => {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'mocha' } },
    'test/hooks.js': "beforeEach(() => { globalThis.user = 'guest'; });",
    'test/render.js':
      "it('is light', () => require('node:assert').deepEqual([user, globalThis.theme], ['guest', undefined]));",
    'test/theme.js': "globalThis.theme = 'dark';\nit('is set', () => {});",
  });
  const { kind, culprits } = JSON.parse((await flakerad(['watch', 'is light', '--fast', '--json'], { cwd })).stdout);
  assert.deepEqual([kind, culprits], ['polluter', [{ name: '', file: 'test/theme.js', occurrence: 0 }]]);
});

test("under Mocha, another file's root hook is no cause", async (t) => {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'mocha' } },
    'test/boot.js': "before(() => { globalThis.db = {}; });\ndescribe('boot', () => { it('starts', () => {}); });",
    'test/rows.js': "describe('rows', () => { it('saves', () => { db.row = 1; }); });",
  });
  const { verdict, notes } = JSON.parse((await flakerad(['watch', 'saves', '--fast', '--json'], { cwd })).stdout);
  assert.equal(verdict, 'not-reproduced');
  assert.match(notes.join(), /fails unless test\/boot\.js is loaded/);
});

test('under Mocha, another file that does not load is left out, unless the suite is asked for', async (t) => {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'mocha' } },
    'test/a.js': "require('not-installed');\nit('uploads', () => {});",
    'test/b.js': "it('adds', () => {});",
  });
  const { notes } = JSON.parse((await flakerad(['watch', 'adds', '--safe-mode', '--json'], { cwd })).stdout);
  assert.match(notes.join(), /left out, since test\/a\.js does not load: Cannot find module/);
  assert.equal((await flakerad(['watch', 'adds', '--scope', 'suite'], { cwd })).status, 2);
});

test("Jasmine's mock clock can be installed over the controls", async (t) => {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'jasmine a.spec.js' } },
    'a.spec.js': "it('ticks', () => { jasmine.clock().install().mockDate(); jasmine.clock().uninstall(); });",
  });
  assert.equal((await flakerad(['replay', 'ticks', '--prompt'], { cwd })).status, 0);
});

test('under Mocha, a test that an index file requires belongs to that file', async (t) => {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'mocha test/index.js' } },
    'test/index.js': "for (const part of ['cart']) require(`./parts/${part}.js`);",
    'test/parts/cart.js': "it('adds', () => {});",
  });
  const { test: found } = JSON.parse((await flakerad(['replay', 'adds', '--json'], { cwd })).stdout);
  assert.equal(found.file, 'test/index.js');
});

test("the fake clock that Jest's configuration starts begins at the held instant", async (t) => {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'jest' }, jest: { fakeTimers: { enableGlobally: true } } },
    'a.test.js': "test('tells', () => { throw new Error(new Date().toISOString().slice(0, 10)); });",
  });
  const { stdout } = await flakerad(['replay', 'tells', '--clock', '2031-01-31T12:00:00Z', '--json'], { cwd });
  assert.equal(JSON.parse(stdout).failure.message, '2031-01-31');
});

test('under Vitest, another file is a culprit only if files share a worker', async (t) => {
  const file = (body) => `import { expect, test } from 'vitest';\nimport { cart } from './cart.js';\n${body}`;
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'vitest --no-isolate' } },
    'cart.js': 'export const cart = [];',
    'a.test.js': `// @vitest-environment jsdom\n${file("test('renders', () => {});")}`,
    'b.test.js': file("test('counts', () => {});\ntest('adds', () => { cart.push(1); });"),
    'c.test.js': file("test('is empty', () => expect(cart).toEqual([]));"),
  });
  const { culprits, replay } = JSON.parse((await flakerad(['watch', 'is empty', '--fast', '--json'], { cwd })).stdout);
  assert.deepEqual(culprits, [{ name: 'adds', file: 'b.test.js', occurrence: 0 }]);
  assert.equal((await flakerad([...replay, '--', 'vitest'], { cwd })).status, 0);
});

test('a node:test subtest can be the target, and its sibling the culprit', async (t) => {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'node --test' } },
    'a.test.js': `
      require('node:test').test('cart', async (t) => {
        const items = [];
        await t.test('formats', () => {});
        await t.test('adds', () => { items.push(1); });
        await t.test('is empty', () => require('node:assert').equal(items.length, 0));
      });`,
  });
  const { culprits } = JSON.parse((await flakerad(['watch', 'cart is empty', '--fast', '--json'], { cwd })).stdout);
  assert.deepEqual(culprits, [{ name: 'cart › adds', file: 'a.test.js', occurrence: 0 }]);
});

test('what a test leaves in a warm Jest process does not reach the next trial', async (t) => {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'jest' }, jest: { globalTeardown: './teardown.js' } },
    'teardown.js': "module.exports = () => require('node:fs').writeFileSync('torn-down', '');",
    'a.test.js': `
      const os = require('node:os');
      test('patches', () => { os.hostname = () => 'fake'; });
      test('reads', () => expect(os.hostname()).not.toBe('fake'));`,
  });
  const { kind, conditions } = JSON.parse(
    (await flakerad(['watch', 'reads', '--reruns', '1', '--json'], { cwd })).stdout,
  );
  assert.deepEqual([kind, conditions.map(({ failed }) => failed)], ['polluter', [1, 1, 1, 0]]);
  assert.ok(fs.existsSync(path.join(cwd, 'torn-down')));
});

test("a test that the project's name filter leaves out is never run", async (t) => {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'mocha --grep @live --invert --file set-up.js' } },
    'set-up.js': "describe('set-up', () => {});\nglobalThis.rows = 1;",
    'test/a.js': "it('wipes @live', () => { rows = 0; });\nit('has rows', () => require('node:assert').ok(rows));",
  });
  const replay = (...flags) => flakerad(['replay', 'has rows', ...flags], { cwd });
  const runs = await Promise.all([replay(), replay('--in-order'), replay('--after', 'wipes @live')]);
  assert.deepEqual(
    runs.map(({ status }) => status),
    [0, 0, 2],
  );
});

test('a subtest that its parent does not wait for is no trouble to the next test', async (t) => {
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'node --test' } },
    'a.test.js': `const { test } = require('node:test');
      test('forgets', async (t) => void t.test('is slow', () => new Promise((done) => setTimeout(done, 200))));
      test('adds', () => {});`,
  });
  assert.equal((await flakerad(['replay', 'adds', '--in-order', '--', 'node', '--test'], { cwd })).status, 0);
  const filtered = await flakerad(['replay', 'adds', '--', 'node', '--test', '--test-name-pattern=forgets'], { cwd });
  assert.equal(filtered.status, 2);
  assert.match(filtered.stderr, /name filter/);
});
