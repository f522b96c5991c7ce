const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const path = require('node:path');
const { test } = require('node:test');
const { ROOT, createProject } = require('./support.js');

/** A Rust file is named from `src`, and any other from `npm/hooks`. */
function check(t, files) {
  const placed = Object.entries({ 'lib.rs': '', 'natives.js': '', ...files }).map(([name, text]) => [
    `${name.endsWith('.rs') ? 'src' : 'npm/hooks'}/${name}`,
    text,
  ]);
  const args = [path.join(ROOT, 'npm', 'scripts', 'floors.js'), createProject(t, Object.fromEntries(placed))];
  const { status, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  assert.equal(status, stderr ? 1 : 0);
  return stderr;
}

test('a module may use those below and beside it', (t) => {
  const code = '//! Unlike [`crate::cli`].\nuse super::hunt::A;\nuse crate::{model::{jobs, B}, store::C};';
  const others = { 'hunt.rs': '', 'model.rs': '', 'store.rs': '', 'jobs.rs': '', 'cli.rs': '' };
  assert.equal(check(t, { 'trial/pool.rs': code, 'runners/jest.rs': 'Runner::Jest', ...others }), '');
});

test('a use that goes up fails, however it is written', (t) => {
  const uses = [
    'use crate::jobs::a;',
    'use crate::{\n  model::{a, b},\n  jobs,\n};',
    'super::super::jobs::a()',
    'use crate::*;',
  ];
  for (const code of uses)
    assert.match(check(t, { 'diagnose/lab.rs': code, 'jobs.rs': '' }), /diagnose uses jobs, which is above it/);
});

test('so does a loop on one floor, a module on none, and a runner that is named', (t) => {
  const cycle = { 'jobs/mod.rs': 'use crate::render;', 'render/mod.rs': '', 'render/ci.rs': 'use crate::jobs::ci;' };
  assert.match(check(t, cycle), /a loop: jobs → render → jobs/);
  assert.match(check(t, { 'extra.rs': '' }), /extra is on no floor/);
  assert.match(check(t, { 'project/suite.rs': 'if runner == Runner::Mocha {}' }), /names Runner::Mocha/);
});

test('files of the crate may not use each other in a loop, even through re-exports', (t) => {
  const faultsWith = (parent, b) =>
    check(t, {
      'hunt/mod.rs': `mod a;\nmod b;\n${parent}`,
      'hunt/a.rs': 'use super::B;\npub struct A(B);',
      'hunt/b.rs': b,
    });
  const usesA = 'use crate::hunt::{self, A};\npub struct B(A);';
  for (const parent of ['pub use a::A;\npub use b::B;', 'pub use self::{a::*, b::*};']) {
    assert.equal(faultsWith(parent, 'pub struct B;\nmod tests {\n  use super::super::A;\n}'), '');
    assert.equal(faultsWith(parent, usesA), 'a loop: hunt/a.rs → hunt/b.rs → hunt/a.rs\n');
  }
  for (const parent of ['pub struct B;\nfn run() { a::run() }', 'pub use a::A;\npub struct B(A);'])
    assert.equal(faultsWith(parent, ''), 'a loop: hunt/a.rs → hunt/mod.rs → hunt/a.rs\n');
});

test('the hooks have floors too, and no loop but one of types', (t) => {
  const clock = { 'controls/clock.js': "require('../natives.js'); require('./timers.js');" };
  assert.equal(check(t, { ...clock, 'controls/timers.js': "/** @import { Clock } from './clock.js' */" }), '');
  assert.equal(
    check(t, { ...clock, 'controls/timers.js': "const load = () => require('./clock.js');" }),
    'a loop: controls/clock.js → controls/timers.js → controls/clock.js\n',
  );
  assert.match(
    check(t, { ...clock, 'calls.js': "require('./controls/clock.js');" }),
    /base uses controls, which is above/,
  );
  assert.match(check(t, { 'extra/a.js': '' }), /extra is on no floor/);
});
