// A library's own generator is a random source like any other, unless the test has chosen its seed.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { createProject, flakerad } = require('./support.js');

const IMPORT = "import { faker } from '@faker-js/faker/locale/en';";
const REQUIRE = "const { faker } = require('@faker-js/faker/locale/en');";
const RUNNERS = {
  node: ['node --test', 'a.test.mjs', `${IMPORT} import { it } from 'node:test';`],
  mocha: ['mocha a.test.js', 'a.test.js', REQUIRE],
  jest: ['jest', 'a.test.js', REQUIRE],
  vitest: ['vitest --globals', 'a.test.mjs', IMPORT],
};

/** The seeding and the last step of the package mersenne-twister, which casual uses. */
const TWISTER = `
  var Twister = (module.exports = function (seed) {
    if (seed == undefined) seed = new Date().getTime();
    this.init_seed(seed);
  });
  Twister.prototype.init_seed = function(s) { this.state = s; };
  Twister.prototype.random_int = function() { var y = this.state++; y ^= (y >>> 18); return y >>> 0; };`;

/** The body begins on the file's second line. */
async function run(t, runner, [command, ...flags], body) {
  const [script, file, header] = RUNNERS[runner];
  const cwd = createProject(t, {
    'package.json': { scripts: { test: script } },
    'lib/node_modules/mersenne-twister/index.js': TWISTER,
    [file]: `${header} it('draws', () => {${body}});`,
  });
  const { stdout, stderr } = await flakerad([command, 'draws', '--json', '--debug', ...flags], { cwd });
  return { ...JSON.parse(stdout || assert.fail(stderr)), stderr, cwd };
}

async function seenWith(t, runner, seed, body) {
  const tell = `throw new Error(JSON.stringify((() => {${body}})()));`;
  return JSON.parse((await run(t, runner, ['replay', '--seed', seed], tell)).failure.message);
}

for (const runner of Object.keys(RUNNERS)) {
  test(`${runner}: each place that calls faker has its own values`, async (t) => {
    const after = (seed, draws) =>
      seenWith(t, runner, seed, `for (let n = 0; n < ${draws}; n++) faker.number.int(); return faker.number.int();`);
    const [first, later, other] = [await after('1000001', 1), await after('1000001', 3000), await after('1000002', 1)];
    assert.equal(later, first);
    assert.notEqual(other, first);
  });
}

test('a seed that the test gives, is told or has mocked is left alone', async (t) => {
  const body = `
    const Twister = require('./lib/node_modules/mersenne-twister');
    const [held, given] = [new Twister().random_int(), new Twister(5).random_int()];
    const told = faker.seed();
    const first = faker.number.int();
    faker.seed(told);
    jest.useFakeTimers({ now: 7 });
    return [held, given, faker.number.int() === first, new Twister().random_int()];`;
  assert.deepEqual(await seenWith(t, 'jest', '1000001', body).then(([, ...chosen]) => chosen), [5, true, 7]);
});

test('a seed that a release stored gives the value that it gave then', async (t) => {
  assert.equal(await seenWith(t, 'mocha', '7', 'return faker.number.int();'), 7653462189761);
});

test('the call that decides is blamed, and forks that have loaded the library do not share its values', async (t) => {
  const body = `
    faker.lorem.paragraphs();
    const isMember = faker.datatype.boolean();
    faker.lorem.paragraphs();
    require('fs').appendFileSync('notes', [require('crypto').randomUUID(), faker.number.int()] + ' ');
    if (!isMember) throw new Error('no discount');`;
  const { kind, sites, stderr, cwd } = await run(t, 'mocha', ['watch', '--fast'], body);
  assert.deepEqual([kind, sites.map(({ line }) => line)], ['random', [3]]);
  assert.doesNotMatch(stderr, /a template has loaded before=".*random/);
  // Runs that have the same UUID were given one seed. Forks of two templates may meet.
  const runs = fs.readFileSync(path.join(cwd, 'notes'), 'utf8').trim().split(' ');
  const [uuids, values] = [0, 1].map((at) => new Set(runs.map((it) => it.split(',')[at])).size);
  assert.ok(values > uuids * 0.6, `${values} values in ${uuids} runs`);
});
