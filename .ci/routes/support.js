// What the routes share: a user's project, a user's environment, and the checks on an installed product.
const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const ROOT = path.join(__dirname, '..', '..');

/** Every path under it has a space, as many users' paths do. */
function tempFolder() {
  const folder = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), 'install route ')));
  process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

function createSample() {
  const folder = tempFolder();
  fs.cpSync(path.join(__dirname, 'sample'), folder, { recursive: true });
  return folder;
}

/** This environment without what an outer npm or test runner put there. */
function userEnvironment() {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(npm_|node_test_context$|path$)/i.test(name));
  return { ...Object.fromEntries(inherited), PATH: process.env.PATH };
}

function environmentWithoutRust() {
  const isRust = (name) => /^(cargo|rust)/.test(name);
  const folders = process.env.PATH.split(path.delimiter).filter((folder) => fs.existsSync(folder));
  // Rust may share its folder with Node, so such a folder is mirrored rather than dropped.
  const mirrored = folders.map((folder) => {
    const names = fs.readdirSync(folder);
    if (!names.some(isRust)) return folder;
    const mirror = tempFolder();
    for (const name of names.filter((name) => !isRust(name))) {
      fs.symlinkSync(path.resolve(folder, name), path.join(mirror, name));
    }
    return mirror;
  });
  const env = { ...userEnvironment(), PATH: mirrored.join(path.delimiter) };
  assert.notEqual(spawnSync('cargo --version', { env, shell: true }).status, 0);
  return env;
}

/** Returns a function that runs a command line in `cwd`, checks its exit code and gives its output. */
function terminal(cwd, env) {
  return (line, expected = 0) => {
    const options = { cwd, env, shell: true, encoding: 'utf8', timeout: 15 * 60_000 };
    const { status, stdout, stderr } = spawnSync(line, options);
    assert.equal(status, expected, `${line} exited with ${status}:\n${stdout}\n${stderr}`);
    return stdout;
  };
}

/** `flakerad` is the start of a command line, such as `npx flakerad`. */
function checkDiagnosis(run, flakerad) {
  const diagnosis = JSON.parse(run(`${flakerad} watch "starts empty" --fast --json`));
  assert.deepEqual(
    [diagnosis.verdict, diagnosis.kind, diagnosis.culprits.map(({ name, file }) => [name, file])],
    ['order-dependency', 'polluter', [['cart › adds a gift card', 'test/cart.test.js']]],
  );
  run(`${flakerad} ${diagnosis.replay.map((word) => `"${word}"`).join(' ')}`, 1);
}

/** Goes through `npm run`, which on Windows is a `.cmd` shim. Works once in a project. */
function checkHunt(run, flakehunter) {
  const { runs, flakes } = JSON.parse(run(`${flakehunter} --reports reports --runs 5 --json -- npm run suite`, 1));
  assert.deepEqual([runs, flakes.map(({ failedRuns }) => failedRuns)], [5, [[2, 4]]]);
  assert.match(flakes[0].id, /charges the card$/);
}

function checkLibrary(run, name) {
  for (const script of ['use-library.mjs', 'use-library.cjs']) {
    assert.deepEqual(JSON.parse(run(`node ${script} ${name}`)), { failedRuns: [2], verdict: 'order-dependency' });
  }
}

module.exports = {
  ROOT,
  tempFolder,
  createSample,
  userEnvironment,
  environmentWithoutRust,
  terminal,
  checkDiagnosis,
  checkHunt,
  checkLibrary,
};
