const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { before, describe, it } = require('node:test');
const { checkReadme } = require('./readme.js');
const support = require('./support.js');

const { ROOT, terminal, checkDiagnosis, checkHunt, checkLibrary } = support;

describe('the npm pack tarball, with no Rust', () => {
  const project = support.createSample();
  const run = terminal(project, support.environmentWithoutRust());

  before(() => {
    terminal(ROOT, support.userEnvironment())(`npm pack --pack-destination "${project}"`);
    run(`npm install --save-dev --offline ./${fs.readdirSync(project).find((name) => name.endsWith('.tgz'))}`);
  });

  it('brings no other package', () => {
    const installed = fs.readdirSync(path.join(project, 'node_modules')).filter((name) => !name.startsWith('.'));
    assert.deepEqual(installed, ['flakerad']);
  });
  it('diagnoses a test', () => checkDiagnosis(run, 'npx --offline flakerad'));
  it('hunts a suite', () => checkHunt(run, 'npx --offline flakehunter'));
  it('runs the commands of the README', () => checkReadme(path.join(project, 'node_modules')));
  it('can be imported and required', () => checkLibrary(run, 'flakerad'));

  // Runners treat code under node_modules differently, which no test in the checkout sees.
  for (const [runner, script] of [
    ['jest', 'jest'],
    ['vitest', 'vitest run --globals'],
    ['mocha', 'mocha'],
  ]) {
    it(`diagnoses a test under ${runner}`, () => {
      const other = support.createSample();
      fs.cpSync(path.join(project, 'node_modules', 'flakerad'), path.join(other, 'node_modules', 'flakerad'), {
        recursive: true,
      });
      for (const name of [runner, '.bin']) {
        fs.symlinkSync(path.join(ROOT, 'node_modules', name), path.join(other, 'node_modules', name), 'junction');
      }
      const manifest = { scripts: { test: script }, devDependencies: { [runner]: '*' } };
      fs.writeFileSync(path.join(other, 'package.json'), JSON.stringify(manifest));
      const file = path.join(other, 'test', 'cart.test.js');
      fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(/.*'node:test'.*/, ''));
      checkDiagnosis(terminal(other, support.userEnvironment()), 'node node_modules/flakerad/npm/lib/flakerad.js');
    });
  }
});
