const assert = require('node:assert/strict');
const fs = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');
const { test } = require('node:test');
const { promisify } = require('node:util');
const { watchFiles } = require('../npm/hooks/controls/touches.js');
const { Patches } = require('../npm/hooks/patches.js');
const { createProject } = require('./support.js');

/** Returns what `work` touched, as "act name". */
async function touchesOf(root, work) {
  const [patches, touches] = [new Patches(), []];
  watchFiles({ channel: { root }, patches }, ({ act, resource }) => touches.push(`${act} ${resource.name}`));
  try {
    await work();
  } catch (error) {
    if (error.code !== 'ENOENT') throw error;
  } finally {
    patches.undo();
  }
  return touches;
}

test('each way to ask whether a missing path exists is one read of it', async (t) => {
  const root = createProject(t, {});
  const looks = [(file) => fs.existsSync(file), (file) => new Promise((done) => fs.exists(file, done))];
  for (const name of ['access', 'stat', 'lstat']) {
    looks.push(
      (file) => fs[`${name}Sync`](file),
      (file) => promisify(fs[name])(file),
      (file) => fs.promises[name](file),
    );
  }
  for (const look of looks)
    assert.deepEqual(await touchesOf(root, () => look(path.join(root, 'cache'))), ['read cache'], String(look));
});

test("a search for a module touches nothing, whether it is Node's or a resolver's", async (t) => {
  const root = createProject(t, { 'prices.js': '' });
  const elsewhere = createProject(t, {
    'lib/node_modules/resolve/index.js': "exports.sync = (file) => require('fs').existsSync(file + '.ts');",
  });
  const resolver = require(path.join(elsewhere, 'lib/node_modules/resolve'));
  assert.deepEqual(await touchesOf(root, () => createRequire(path.join(root, 'a.js'))('./prices')), []);
  assert.deepEqual(await touchesOf(root, () => resolver.sync(path.join(root, 'prices'))), []);
});
