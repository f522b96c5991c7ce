// Hunts the suites in fixtures/suites with the commands that docs/flakehunter.md gives.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, createProject, flakehunter } = require('./support.js');

/** Resolves to the analysis, once it has found the flake that every suite has. */
async function huntAsDocumented(t, runner, suite) {
  const manual = fs.readFileSync(path.join(ROOT, 'docs', 'flakehunter.md'), 'utf8');
  const [, args] = new RegExp(`^# ${runner}\\b.*\\nnpx flakehunter (.*)$`, 'm').exec(manual);
  const cwd = createProject(t, {});
  fs.cpSync(path.join(ROOT, 'fixtures', 'suites', suite), cwd, { recursive: true });

  const { status, stdout, stderr } = await flakehunter(['--json', ...args.split(' ')], { cwd });
  assert.equal(status, 1, stderr);
  const analysis = JSON.parse(stdout);
  const [{ id, failedRuns, total, kind, failures }] = analysis.flakes;
  assert.match(id, /charges.the.card$/);
  assert.deepEqual([failedRuns, total, kind, failures.length], [[2, 4], 5, 'shared-state', 1]);
  assert.equal(analysis.broken.length, 1);
  assert.match(analysis.broken[0].id, /refunds$/i);
  return analysis;
}

module.exports = { huntAsDocumented };
