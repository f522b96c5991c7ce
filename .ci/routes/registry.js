const assert = require('node:assert/strict');
const { fork } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { after, before, describe, it } = require('node:test');
const { platformName } = require('../../npm/lib/platform.js');
const support = require('./support.js');

const { ROOT, terminal, checkDiagnosis, checkHunt, checkLibrary } = support;
const PNPM = `node "${path.join(__dirname, 'node_modules', 'pnpm', 'bin', 'pnpm.cjs')}"`;

describe('a registry, with no Rust', () => {
  const home = support.tempFolder();
  const env = {
    ...support.environmentWithoutRust(),
    npm_config_userconfig: path.join(home, 'npmrc'),
    npm_config_cache: path.join(home, 'cache'),
    XDG_CACHE_HOME: home,
    XDG_DATA_HOME: home,
    XDG_STATE_HOME: home,
  };
  const newProject = () => terminal(support.createSample(), env);
  let server;

  before(async () => {
    server = fork(path.join(__dirname, 'serve.js'), [home], { execArgv: [] });
    const [port] = await once(server, 'message', { signal: AbortSignal.timeout(120_000) });
    const registry = `http://127.0.0.1:${port}/`;
    const settings = [`registry=${registry}`, `//127.0.0.1:${port}/:_authToken=local`, 'audit=false'];
    fs.writeFileSync(env.npm_config_userconfig, [...settings, 'update-notifier=false'].join('\n'));

    const run = terminal(home, env);
    fs.cpSync(path.join(ROOT, 'npm/lib/flakerad.node'), path.join(home, 'binaries', platformName(), 'flakerad.node'));
    const folders = run(`node "${path.join(ROOT, 'npm/scripts/stage.js')}" binaries release`);
    for (const folder of folders.trim().split('\n')) run(`npm publish "${folder}" --tag latest --registry ${registry}`);
  });
  after(() => server.kill());

  it('npx flakerad diagnoses a test', () => checkDiagnosis(newProject(), 'npx --yes flakerad'));
  it('npx flakehunter hunts a suite', () => checkHunt(newProject(), 'npx --yes flakehunter'));

  it('pnpm add -D flakerad gives both programs and the library', () => {
    const run = newProject();
    run(`${PNPM} add -D flakerad`);
    checkDiagnosis(run, `${PNPM} exec flakerad`);
    checkHunt(run, `${PNPM} exec flakehunter`);
    checkLibrary(run, 'flakerad');
  });

  it('both names can be imported and required, after npm ci', () => {
    const run = newProject();
    run('npm install --save-dev flakerad flakehunter && npm ci');
    checkLibrary(run, 'flakerad');
    checkLibrary(run, 'flakehunter');
  });

  it('an install without optional dependencies names the missing package', () => {
    const run = newProject();
    run('npm install --omit=optional flakerad');
    assert.match(run('npx flakerad --version 2>&1', 2), new RegExp(`dependency flakerad-${platformName()}@`));
  });
});
