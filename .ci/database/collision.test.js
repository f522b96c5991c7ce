const assert = require('node:assert/strict');
const { execSync, spawn } = require('node:child_process');
const { once } = require('node:events');
const { createServer } = require('node:net');
const { test } = require('node:test');
const { createProject, flakerad } = require('../../__test__/support.js');

async function startRedis(t) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  // Debian's server is this program under another name.
  const program = execSync('command -v redis-server || command -v redis-check-rdb', { encoding: 'utf8' }).trim();
  const server = spawn(program, ['--port', port, '--bind', '127.0.0.1', '--save', ''], { argv0: 'redis-server' });
  t.after(() => server.kill());
  await new Promise((resolve, reject) => {
    server.stdout.on('data', (text) => String(text).includes('Ready to accept') && resolve());
    server.on('exit', () => reject(new Error('Redis did not start')));
  });
  return port;
}

test('two files that share a key collide, and one with a key of its own is not accused', async (t) => {
  const port = await startRedis(t);
  const file = (name, key) => `const Redis = require(${JSON.stringify(require.resolve('ioredis'))});
    let redis;
    beforeAll(() => void (redis = new Redis(${port}, '127.0.0.1')));
    beforeEach(() => redis.del('${key}'));
    afterAll(() => redis.quit());
    test('${name}', async () => {
      await redis.rpush('${key}', '${name}');
      expect(await redis.lrange('${key}', 0, -1)).toEqual(['${name}']);
    });`;
  const cwd = createProject(t, {
    'package.json': { scripts: { test: 'jest' } },
    'a.test.js': file('queues an invoice', 'invoices'),
    'b.test.js': file('queues a receipt', 'mails'),
    'c.test.js': file('queues a reminder', 'mails'),
  });
  const { stdout, stderr } = await flakerad(['watch', 'queues a reminder', '--fast', '--json'], { cwd });
  const { kind, resource, culprits, replay } = JSON.parse(stdout || assert.fail(stderr));
  assert.deepEqual(
    [kind, resource, culprits.map(({ name }) => name)],
    ['collision', { type: 'service', name: `localhost:${port}` }, ['queues a receipt']],
    stdout,
  );
  assert.equal((await flakerad(replay, { cwd })).status, 1);
});
