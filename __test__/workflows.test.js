// What `init --ci` writes. `.ci/lint-workflows` checks it against each service's rules.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { createProject, flakerad } = require('./support.js');

const GITHUB = '.github/workflows/flakerad.yml';

async function written(cwd, service, file) {
  const { stdout } = await flakerad(['init', '--ci', service], { cwd });
  return { stdout, text: fs.readFileSync(path.join(cwd, file), 'utf8') };
}

test("a workflow has the project's Node, package manager and browsers, and replaces no file", async (t) => {
  const manifest = { packageManager: 'yarn@4.9.1', devDependencies: { '@playwright/test': '1' } };
  const cwd = createProject(t, { 'package.json': manifest, 'yarn.lock': '', '.nvmrc': 'v24\r\n' });
  const { text, stdout } = await written(cwd, 'github', GITHUB);
  assert.match(
    text,
    /node-version-file: \.nvmrc\n.*cli-dist@4\.9\.1\n.*--immutable\n.*playwright install --with-deps\n/,
  );
  assert.match(text, /merge_group:[^]*yarn run flakerad scan --changed[^]*ci --quarantine[^]*--shard[^]*report/);
  assert.doesNotMatch(text, /__|--silent/);
  assert.match(stdout, /Add flakerad to the project's devDependencies/);
  fs.writeFileSync(path.join(cwd, GITHUB), 'mine');
  assert.equal((await written(cwd, 'github', GITHUB)).text, 'mine');
});

test("GitLab's jobs join the project's own pipelines and stages", async (t) => {
  const cwd = createProject(t, {
    'package.json': {},
    'pnpm-lock.yaml': '',
    '.gitlab-ci.yml': 'stages: [build, check]\n',
  });
  assert.match((await flakerad(['init'], { cwd })).stdout, /init --ci gitlab/);
  const { text, stdout } = await written(cwd, 'gitlab', '.gitlab/flakerad.yml');
  assert.match(stdout, /local: .gitlab\/flakerad.yml/);
  assert.match(text, new RegExp(`image: node:${process.versions.node.split('.')[0]}\\n  stage: .check.`));
  assert.doesNotMatch(text, /__|merge_request_event/);
});
