const assert = require('node:assert/strict');
const { execSync, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { version } = require('../package.json');
const { ROOT, createProject } = require('./support.js');

const BINARIES = { 'binaries/darwin-arm64/flakerad.node': 'mac', 'binaries/linux-x64-musl/flakerad.node': 'alpine' };

/** Stages `binaries` as `release/node_modules`, so that the packages are installed for whatever is in `release`. */
function stage(t, files) {
  const cwd = createProject(t, files);
  const args = [path.join(ROOT, 'npm/scripts/stage.js'), 'binaries', 'release/node_modules'];
  const result = spawnSync(process.execPath, args, { cwd, encoding: 'utf8' });
  return { ...result, release: path.join(cwd, 'release'), folders: result.stdout.trim().split('\n') };
}

const manifest = (folder) => JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'));

test('a release lists only the platforms that were built, and publishes them first', (t) => {
  const packages = stage(t, { ...BINARIES, 'binaries/win32-x64/build.log': '' }).folders.map(manifest);
  assert.deepEqual(
    packages.map((staged) => [staged.name, staged.version, staged.scripts, staged.dependencies]),
    [
      ['flakerad-darwin-arm64', version, undefined, undefined],
      ['flakerad-linux-x64-musl', version, undefined, undefined],
      ['flakerad', version, undefined, undefined],
      ['flakehunter', version, undefined, { flakerad: version }],
    ],
  );
  assert.deepEqual(packages[2].optionalDependencies, {
    'flakerad-darwin-arm64': version,
    'flakerad-linux-x64-musl': version,
  });
});

test('the packages hold only what users need', (t) => {
  const { folders } = stage(t, BINARIES);
  const line = `npm pack --dry-run --json ${folders.map((folder) => `"${folder}"`).join(' ')}`;
  const [platform, , flakerad, flakehunter] = JSON.parse(execSync(line, { encoding: 'utf8' })).map(({ files }) =>
    files.map((file) => file.path).filter((file) => !['LICENSE', 'README.md', 'package.json'].includes(file)),
  );
  assert.deepEqual(platform, ['flakerad.node']);
  assert.deepEqual(flakehunter, ['bin.js', 'index.d.ts', 'index.js']);
  const isScript = (file) => /^npm\/(lib|hooks)\/[\w/-]+\.[cm]?js$/.test(file);
  assert.deepEqual(
    flakerad.filter((file) => !isScript(file)),
    ['index.d.ts', 'npm/lib/config.schema.json', 'npm/lib/types.d.ts'],
  );
});

const USE = `
  const results: lib.TestResult[] = lib.parseRun(['<testsuites/>', new Uint8Array()]);
  const analysis: lib.Analysis = lib.analyse([{ run: 1, results }]);
  const advice: string[] = analysis.flakes.map((flake) => flake.rate.toFixed(2) + lib.advise(flake));
  const options: lib.DiagnoseOptions = { fast: true, signal: AbortSignal.timeout(1), onProgress: (step) => step.type };
  const verdict: Promise<string> = lib.diagnose('starts empty', options).then((diagnosis) => diagnosis.verdict);
  // @ts-expect-error There is no such option.
  lib.diagnose('starts empty', { quick: true });
  // @ts-expect-error A report is text or bytes.
  lib.parseRun([1]);
  // @ts-expect-error A status is one of a few words.
  lib.analyse([{ run: 1, results: [{ id: 'a', status: 'green' }] }]);
`;

test('ESM and CommonJS consumers of both names compile, and the types declare just what is exported', (t) => {
  const exported = JSON.stringify(Object.fromEntries(Object.keys(require(ROOT)).map((name) => [name, true])));
  const source = `${USE}\nconst exported: Record<Exclude<keyof typeof lib, 'default'>, true> = ${exported};`;
  const compilerOptions = { strict: true, noEmit: true, module: 'node16', lib: ['es2022'], types: ['node'] };
  const files = { ...BINARIES, 'release/tsconfig.json': { compilerOptions } };
  for (const name of ['flakerad', 'flakehunter']) {
    files[`release/${name}.mts`] = `import * as lib from '${name}';${source}`;
    files[`release/${name}.cts`] = `import lib = require('${name}');${source}`;
  }
  const cwd = stage(t, files).release;
  const { status, stdout } = spawnSync(process.execPath, [require.resolve('typescript/bin/tsc')], { cwd });
  assert.deepEqual([String(stdout), status], ['', 0]);
});

test('staging refuses a release with no binary', (t) => {
  const { status, stderr } = stage(t, { 'binaries/win32-x64/build.log': '' });
  assert.deepEqual([status, stderr], [1, 'binaries holds no <platform>/flakerad.node\n']);
});

test('staging leaves a folder that is in use alone', (t) => {
  const { status, stderr, release } = stage(t, { ...BINARIES, 'release/node_modules/notes.txt': 'mine' });
  assert.equal(status, 1);
  assert.match(stderr, /is not empty/);
  assert.deepEqual(fs.readdirSync(path.join(release, 'node_modules')), ['notes.txt']);
});
