const fs = require('node:fs');
const path = require('node:path');
const { before, describe, it } = require('node:test');
const support = require('./support.js');

const { ROOT, terminal, checkDiagnosis, checkHunt, checkLibrary } = support;

/** The working tree rather than HEAD: the build shares its target folder, and must leave no other source's output. */
function commitWorkingTree(repository, env) {
  const files = terminal(ROOT, env)('git ls-files -z --cached --others --exclude-standard').split('\0');
  for (const file of files.filter((file) => file && fs.existsSync(path.join(ROOT, file)))) {
    fs.cpSync(path.join(ROOT, file), path.join(repository, file), { verbatimSymlinks: true });
  }
  const identity = '-c user.name=test -c user.email=test@example.com -c commit.gpgSign=false';
  terminal(repository, env)(`git init --quiet && git add --all && git ${identity} commit --quiet --message test`);
}

describe('a git URL', () => {
  const env = { CARGO_TARGET_DIR: path.join(ROOT, 'target'), ...support.userEnvironment() };
  const run = terminal(support.createSample(), env);

  before(() => {
    const repository = support.tempFolder();
    commitWorkingTree(repository, env);
    run(`npm install --save-dev "git+file://${repository}"`);
  });

  it('diagnoses a test', () => checkDiagnosis(run, 'npx --offline flakerad'));
  it('hunts a suite', () => checkHunt(run, 'npx --offline flakehunter'));
  it('can be imported and required', () => checkLibrary(run, 'flakerad'));
});
