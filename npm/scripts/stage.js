// Lays out the packages of a release, and prints their folders in the order to publish them.
//   node npm/scripts/stage.js <binaries> <out>     where <binaries> holds <platform>/flakerad.node
'use strict';
const fs = require('node:fs');
const path = require('node:path');

const ROOT = path.join(__dirname, '..', '..');
const BINARY = 'flakerad.node';

/** @typedef {{ name: string, version: string, files: string[], [field: string]: unknown }} Manifest */

/**
 * @param {string} folder
 * @returns {Manifest}
 */
function readManifest(folder) {
  return JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'));
}

const main = readManifest(ROOT);

/** The fields that every package of a release has alike. Provenance needs `repository` to name where it was built. */
function sharedFields() {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository } = process.env;
  return {
    version: main.version,
    license: main.license,
    engines: main.engines,
    repository: server && repository ? { type: 'git', url: `git+${server}/${repository}.git` } : main.repository,
  };
}

/**
 * @param {string} out
 * @param {Manifest} manifest
 * @param {string} from the folder that holds the files to copy
 * @param {string[]} files
 */
function writePackage(out, manifest, from, files) {
  const folder = path.resolve(out, manifest.name);
  fs.mkdirSync(folder, { recursive: true });
  for (const file of files) fs.cpSync(path.join(from, file), path.join(folder, file), { recursive: true });
  fs.copyFileSync(path.join(ROOT, 'LICENSE'), path.join(folder, 'LICENSE'));
  const published = { ...manifest, ...sharedFields(), scripts: undefined, devDependencies: undefined };
  fs.writeFileSync(path.join(folder, 'package.json'), `${JSON.stringify(published, null, 2)}\n`);
  return folder;
}

/**
 * @param {string} out
 * @param {string} binaries
 * @param {string} platform
 */
function stagePlatform(out, binaries, platform) {
  const manifest = { ...readManifest(path.join(ROOT, 'npm', platform)), rustTarget: undefined, preferUnplugged: true };
  const folder = writePackage(out, manifest, path.join(binaries, platform), [BINARY]);
  const readme = `# ${manifest.name}\n\nPart of \`flakerad\`, which installs it where it is needed.\n`;
  fs.writeFileSync(path.join(folder, 'README.md'), readme);
  return folder;
}

/**
 * @param {string} out
 * @param {string} from
 * @param {Partial<Manifest>} fields
 */
function stageScripts(out, from, fields) {
  const manifest = { ...readManifest(from), ...fields };
  const files = [...manifest.files, 'README.md'].filter((file) => fs.existsSync(path.join(from, file)));
  const folder = writePackage(out, manifest, from, files);
  fs.rmSync(path.join(folder, 'npm', 'lib', BINARY), { force: true });
  return folder;
}

/**
 * @param {string} binaries
 * @param {string} out
 * @returns {string[]}
 */
function stage(binaries, out) {
  if (fs.existsSync(out) && fs.readdirSync(out).length > 0) throw new Error(`${out} is not empty: name a new folder`);
  const crate = /^version = "(.*)"/m.exec(fs.readFileSync(path.join(ROOT, 'Cargo.toml'), 'utf8'))?.[1];
  if (crate !== main.version) throw new Error(`Cargo.toml has version ${crate}, but package.json has ${main.version}`);

  // An optional dependency that was never published breaks its users' `npm ci`, so list only what was built.
  const built = fs.readdirSync(binaries).filter((platform) => fs.existsSync(path.join(binaries, platform, BINARY)));
  if (built.length === 0) throw new Error(`${binaries} holds no <platform>/${BINARY}`);
  const optionalDependencies = Object.fromEntries(built.map((platform) => [`flakerad-${platform}`, main.version]));

  return [
    ...built.map((platform) => stagePlatform(out, binaries, platform)),
    stageScripts(out, ROOT, { optionalDependencies }),
    stageScripts(out, path.join(ROOT, 'npm', 'flakehunter'), { dependencies: { flakerad: main.version } }),
  ];
}

try {
  const [binaries, out] = process.argv.slice(2);
  if (!out) throw new Error('usage: node npm/scripts/stage.js <binaries> <out>');
  console.log(stage(binaries, out).join('\n'));
} catch (error) {
  console.error(/** @type {Error} */ (error).message);
  process.exitCode = 1;
}
