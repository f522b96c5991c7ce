// A shifted date destroys nothing that was there before.
const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const { isBuiltin } = require('node:module');
const net = require('node:net');
const path = require('node:path');
const { test } = require('node:test');
const { createProject, flakerad } = require('./support.js');

const FAR = ['--clock', '2099-01-01T00:00:00Z'];
const HEAD = `const fs = require('node:fs');
const cp = require('node:child_process');
const { unlinkSync } = fs;
const FILE = 'backups/today.tar';
const isOld = () => Date.now() - fs.statSync(FILE).mtimeMs > 30 * 86400e3;
`;

function project(t, tests, script = 'node --test') {
  const importsIt = script === 'node --test' ? "const { it } = require('node:test');" : '';
  const bodies = Object.entries(tests).map(([name, body]) => `it('${name}', async () => { ${body} });`);
  const cwd = createProject(t, {
    'package.json': { scripts: { test: script } },
    'backups/today.tar': 'precious',
    'prune.js': `${HEAD} if (isOld()) unlinkSync(FILE);`,
    'test/a.test.js': [HEAD + importsIt, ...bodies].join('\n'),
  });
  const isKept = () => assert.equal(fs.readFileSync(path.join(cwd, 'backups/today.tar'), 'utf8'), 'precious');
  return { cwd, isKept, run: (...args) => flakerad(args, { cwd }) };
}

test('every way to change an older file is stopped', async (t) => {
  const ways = {
    unlinks: ['unlinkSync(FILE)', 'delete backups/today.tar'],
    removes: ["await fs.promises.rm('backups', { recursive: true })", 'delete backups'],
    overwrites: ["await new Promise((done) => fs.writeFile(FILE, '', done))", 'overwrite backups/today.tar'],
    truncates: ["await fs.promises.truncate(require('node:url').pathToFileURL(FILE))", 'overwrite backups/today.tar'],
    empties: ["fs.ftruncateSync(fs.openSync(FILE, 'a'))", 'truncate an older file'],
    'in a thread': [
      "await new Promise((done) => new (require('node:worker_threads').Worker)('./prune.js').on('error', () => {}).on('exit', done))",
      'delete backups/today.tar',
    ],
    replaces: ["fs.writeFileSync('draft', ''); fs.renameSync('draft', FILE)", 'overwrite backups/today.tar'],
    moves: ["fs.renameSync('backups', 'old')", 'move backups'],
    swallows: ['try { unlinkSync(Buffer.from(FILE)); } catch {}', 'delete backups/today.tar'],
    'in a child': ["cp.spawnSync(process.execPath, ['prune.js'])", 'delete backups/today.tar'],
    'by a program': ["cp.execFileSync('rm', [FILE])", 'start rm'],
  };
  const { run, isKept } = project(t, Object.fromEntries(Object.entries(ways).map(([name, [code]]) => [name, code])));
  for (const [name, [, act]] of Object.entries(ways)) {
    const { status, stderr } = await run('replay', name, ...FAR);
    assert.deepEqual([status, stderr.includes(`tried to ${act}`)], [2, true], `${name}: ${stderr}`);
    isKept();
  }
});

test('a run may change what it has made, and anything with --disposable-data', async (t) => {
  const { cwd, run } = project(t, {
    tidy: `fs.mkdirSync('out');
      fs.writeFileSync('out/a', fs.readFileSync(FILE));
      await fs.promises.writeFile('out/a', 'again');
      fs.renameSync('out/a', 'out/b');
      fs.rmSync('out', { recursive: true });
      fs.appendFileSync(FILE, '');
      require('node:assert').throws(() => unlinkSync('absent'), { code: 'ENOENT' });
      const server = require('node:http').createServer((_, response) => response.end()).listen(0, '127.0.0.1');
      await require('node:events').once(server, 'listening');
      await fetch('http://127.0.0.1:' + server.address().port, { method: 'DELETE' }).finally(() => server.close());`,
    prunes: 'if (isOld()) unlinkSync(FILE);',
  });
  for (const more of [[], ['--prompt']]) {
    const { status, stdout, stderr } = await run('replay', 'tidy', ...FAR, ...more);
    assert.equal(status, 0, stdout + stderr);
  }
  assert.equal((await run('replay', 'prunes', ...FAR, '--disposable-data')).status, 0);
  assert.deepEqual(fs.readdirSync(path.join(cwd, 'backups')), []);
});

test('a service may be read over HTTP, and gets no other request', async (t) => {
  const received = [];
  const server = net.createServer((socket) =>
    socket
      .on('error', () => {})
      .on('data', (data) => {
        received.push(String(data).split(' ')[0]);
        socket.end('HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n');
      }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  const { port } = server.address();
  const command = `await require('node:events').once(require('node:net').connect(${port}, '127.0.0.1').end('PRUNE').resume(), 'close');`;
  const { run } = project(t, {
    reads: `await fetch('http://127.0.0.1:${port}');`,
    deletes: `await fetch('http://127.0.0.1:${port}', { method: 'DELETE' });`,
    commands: command,
    'by the day': `new Date(); ${command}`,
  });
  const zone = ['--zone', 'Pacific/Chatham'];
  const statuses = [];
  for (const args of [
    ['reads', ...FAR],
    ['deletes', ...FAR],
    ['commands', ...FAR],
    ['by the day', ...zone],
    ['commands', ...zone],
  ])
    statuses.push((await run('replay', ...args)).status);
  assert.deepEqual(
    [statuses, received],
    [
      [0, 2, 2, 2, 0],
      ['GET', 'PRUNE'],
    ],
  );
});

test('the rows of an older SQLite file stay', { skip: !isBuiltin('node:sqlite') }, async (t) => {
  const { DatabaseSync } = require('node:sqlite');
  const { cwd, run } = project(t, {});
  const database = new DatabaseSync(path.join(cwd, 'dev.db'));
  database.exec(`create table orders (at); insert into orders values (${Date.now()})`);
  fs.appendFileSync(
    path.join(cwd, 'test/a.test.js'),
    `\nconst { DatabaseSync } = require('node:sqlite');
    it('prunes', () => void new DatabaseSync('dev.db').prepare('delete from orders where at < ?').run(Date.now() - 864e6));`,
  );
  assert.match((await run('scan')).stdout, /tried to change the database dev\.db/);
  assert.equal(database.prepare('select * from orders').all().length, 1);
  database.close();
});

test('a prune that nobody waits for does not outlast the guard in a warm runner', async (t) => {
  const prune = `const [isDue, sleep] = [isOld(), require('node:timers/promises').setTimeout];
    void (async () => { await fs.promises.stat(FILE); await sleep(100); if (isDue) unlinkSync(FILE); })().catch(() => {});`;
  const { run, isKept } = project(t, { prunes: prune }, 'jest');
  assert.match((await run('watch', 'prunes', '--fast', '--no-fork')).stdout, /Other dates were not tried/);
  isKept();
});

test('a scan says which test got no other date, and still finds the date flake beside it', async (t) => {
  const tests = {
    prunes: 'if (isOld()) unlinkSync(FILE);',
    'minds the second':
      "require('node:assert').ok(new Date().getFullYear() < YEAR + 2 || !new Date().toTimeString().startsWith('12:20:30'));".replace(
        'YEAR',
        new Date().getFullYear(),
      ),
  };
  const { run, isKept } = project(t, tests, 'mocha');
  const { stdout, stderr } = await run('scan', 'test', '--json');
  const { diagnoses, notes } = JSON.parse(stdout || assert.fail(stderr));
  assert.deepEqual(
    diagnoses.map(({ test, kind }) => [test.name, kind]),
    [['minds the second', 'clock']],
  );
  assert.match(notes.join('\n'), /not tried for "prunes" of test\/a\.test\.js: .*delete backups\/today\.tar/);
  isKept();
});
