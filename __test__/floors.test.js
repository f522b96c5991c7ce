const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const path = require('node:path');
const { test } = require('node:test');
const { ROOT, createProject } = require('./support.js');

function check(t, files) {
  const args = [path.join(ROOT, 'npm', 'scripts', 'floors.js'), createProject(t, files)];
  const { status, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  assert.equal(status, stderr ? 1 : 0);
  return stderr;
}

test('a module may use those below and beside it', (t) => {
  const code = '//! Unlike [`crate::cli`].\nuse super::hunt::A;\nuse crate::{model::{jobs, B}, store::C};';
  assert.equal(check(t, { 'trial/pool.rs': code, 'runners/jest.rs': 'Runner::Jest' }), '');
});

test('a use that goes up fails, however it is written', (t) => {
  const uses = [
    'use crate::jobs::a;',
    'use crate::{\n  model::{a, b},\n  jobs,\n};',
    'super::super::jobs::a()',
    'use crate::*;',
  ];
  for (const code of uses) assert.match(check(t, { 'diagnose/lab.rs': code }), /diagnose uses jobs, which is above it/);
});

test('so does a cycle on one floor, a module on none, and a runner that is named', (t) => {
  const cycle = { 'jobs/mod.rs': 'use crate::render;', 'render/ci.rs': 'use crate::jobs::ci;' };
  assert.match(check(t, cycle), /a cycle: jobs → render → jobs/);
  assert.match(check(t, { 'extra.rs': '' }), /extra is on no floor/);
  assert.match(check(t, { 'project/suite.rs': 'if runner == Runner::Mocha {}' }), /names Runner::Mocha/);
});
