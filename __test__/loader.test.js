const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { test } = require('node:test');
const { platformName } = require('../npm/lib/platform.js');
const { version } = require('../package.json');
const { ROOT } = require('./support.js');

const PLATFORM_PACKAGE = `flakerad-${platformName()}`;

/** Runs `flakerad --version` from a copy of the scripts that has `files` in place of a binary. */
function runCopy(t, files) {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'package '));
  t.after(() => fs.rmSync(dir, { recursive: true }));
  const lib = path.join(dir, 'npm', 'lib');
  fs.cpSync(path.join(ROOT, 'npm', 'lib'), lib, { recursive: true, filter: (file) => !file.endsWith('.node') });
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    fs.writeFileSync(path.join(dir, name), content);
  }
  return spawnSync(process.execPath, [path.join(lib, 'flakerad.js'), '--version'], { encoding: 'utf8' });
}

const released = (name) => ({ 'package.json': JSON.stringify({ optionalDependencies: { [name]: version } }) });

test("loads the binary from this platform's package", (t) => {
  const { stdout } = runCopy(t, {
    [`node_modules/${PLATFORM_PACKAGE}/package.json`]: '{ "main": "flakerad.node" }',
    [`node_modules/${PLATFORM_PACKAGE}/flakerad.node`]: fs.readFileSync(path.join(ROOT, 'npm/lib/flakerad.node')),
  });
  assert.equal(stdout, `flakerad ${version}\n`);
});

for (const [situation, files, wayOut] of [
  ['optional dependencies were omitted', released(PLATFORM_PACKAGE), /without --omit=optional/],
  ['the release has none for the platform', released('flakerad-sunos-x64'), /has none .* install Rust/],
  ['a checkout is not built', { 'Cargo.toml': '' }, /npm run build/],
  ['a git install ran no scripts', { 'package.json': '{}' }, /install scripts allowed/],
  ["the binary is another platform's", { 'npm/lib/flakerad.node': 'not a library' }, /Reinstall flakerad on this/],
]) {
  test(`names the platform and the way out when ${situation}`, (t) => {
    const { status, stderr } = runCopy(t, files);
    assert.equal(status, 2);
    assert.ok(stderr.split('\n')[0].includes(platformName()), stderr);
    assert.match(stderr, wayOut);
  });
}
