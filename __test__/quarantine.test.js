const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { createProject, flakerad } = require('./support.js');

/** It fails after its neighbour and passes alone, so every run here is certain. */
const sourceWith = ({ above = '', first = 'true', empty = 'cart.length === 0' } = {}) => `${above}
const { it } = require('node:test');
const assert = require('node:assert');
const cart = [];
it('fills', () => void cart.push(1));
it('starts empty', () => {
  assert.ok(${first});
  assert.ok(isEmpty());
});
function isEmpty() { return ${empty}; }`;

test('a quarantined test still guards its code', async (t) => {
  const cwd = createProject(t, { 'package.json': { scripts: { test: 'node --test' } }, 'cart.test.js': sourceWith() });
  const run = (...args) => flakerad(args, { cwd });
  const edit = (changes) => fs.writeFileSync(path.join(cwd, 'cart.test.js'), sourceWith(changes));
  const ci = async () => {
    const { status, stdout, stderr } = await run('ci', '--quarantine', '--safe-mode', '--json');
    const { quarantined, notes } = JSON.parse(stdout || assert.fail(stderr));
    return [status, quarantined.length, /not excused: (.*)\./.exec(notes[0])?.[1]];
  };
  const check = async () => {
    const { status, stdout } = await run('quarantine', 'check', '--fast', '--json');
    return [status, JSON.parse(stdout).tests[0].status];
  };
  await run('watch', 'starts empty', '--fast');
  assert.match((await run('quarantine', 'add', 'starts empty', '--reason', 'shares a cart')).stdout, /passing half/);

  await t.test('its known failure is excused, also once its line has moved, but only when asked', async () => {
    edit({ above: '\n\n' });
    assert.deepEqual(await ci(), [0, 1, undefined]);
    assert.equal((await run('ci', '--safe-mode')).status, 1);
    assert.deepEqual([(await run('scan')).status, await check()], [0, [0, 'needed']]);
  });

  await t.test('a new failure is not', async () => {
    edit({ first: 'cart.length < 1' });
    assert.deepEqual(await ci(), [1, 0, 'this is not the failure that was recorded']);
  });

  await t.test('nor is a real break that fails in the known way', async () => {
    edit({ empty: 'false' });
    assert.deepEqual(await ci(), [1, 0, 'it now fails on the passing half of its witness too']);
  });

  await t.test('nor does it hide a run that ended early', async () => {
    const exits = "it('exits', () => new Promise(() => setTimeout(() => process.exit(1), 200)));";
    fs.writeFileSync(path.join(cwd, 'cart.test.js'), `${sourceWith()}\n${exits}`);
    assert.equal((await ci())[0], 2);
  });

  await t.test('check finds a fix', async () => {
    edit({ empty: 'true' });
    assert.deepEqual(await check(), [1, 'fixed']);
  });

  await t.test('an expired entry excuses nothing', async () => {
    edit();
    await run('quarantine', 'add', 'starts empty', '--until', '2020-01-31');
    assert.deepEqual(await ci(), [1, 0, 'its entry expired after 2020-01-31']);
    assert.deepEqual(await check(), [1, 'expired']);
    assert.match((await run('quarantine', 'list')).stdout, /until 2020-01-31: shares a cart \[expired\]/);
  });

  await t.test('a test that is gone can still be removed', async () => {
    await run('quarantine', 'add', 'starts empty');
    fs.writeFileSync(path.join(cwd, 'cart.test.js'), sourceWith().replace('starts empty', 'is new'));
    assert.deepEqual(await check(), [1, 'gone']);
    assert.equal((await run('quarantine', 'remove', 'starts empty')).status, 0);
    assert.deepEqual(JSON.parse((await run('quarantine', 'list', '--json')).stdout).tests, []);
  });
});
