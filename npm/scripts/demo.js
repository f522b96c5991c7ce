// Diagnoses the flaky tests in fixtures/shop, and writes the demo page, its picture and the README's sample from that run.
// The picture needs Chromium, on the PATH or named in CHROMIUM.
'use strict';
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { pathToFileURL } = require('node:url');

const ROOT = path.join(__dirname, '..', '..');
const PAGE = path.join(ROOT, 'docs', 'demo', 'index.html');
const PICTURE = path.join(ROOT, 'docs', 'demo', 'report.png');
const README = path.join(ROOT, 'README.md');
const SAMPLE = /(?<=<!-- sample -->)[^]*(?=<!-- \/sample -->)/;

/** The report puts the last one first, and the README shows it. */
const TESTS = ['takes the import lock', 'cart starts empty', 'refreshes before it expires', 'saved a moment later'];

/**
 * @param {string} cwd
 * @param {string[]} args
 */
function flakerad(cwd, args) {
  return execFileSync(process.execPath, [path.join(ROOT, 'npm', 'lib', 'flakerad.js'), ...args], {
    cwd,
    encoding: 'utf8',
    env: { ...process.env, NO_COLOR: '1', CLICOLOR_FORCE: '0' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
}

/** @param {string} output of `watch` for the last test */
function writeSample(output) {
  const readme = fs.readFileSync(README, 'utf8');
  if (!SAMPLE.test(readme)) throw new Error('README.md has no <!-- sample --> and <!-- /sample --> around its sample');
  const block = `\n\`\`\`text\n$ npx flakerad watch "${TESTS.at(-1)}"\n${output}\`\`\`\n`;
  fs.writeFileSync(
    README,
    readme.replace(SAMPLE, () => block),
  );
}

/** @param {string} profile an empty folder */
function photograph(profile) {
  const quiet = ['--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync'];
  const view = [
    '--headless',
    '--disable-gpu',
    '--hide-scrollbars',
    '--window-size=900,1290',
    `--screenshot=${PICTURE}`,
  ];
  const asRoot = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
  const args = [...quiet, ...view, ...asRoot, `--user-data-dir=${profile}`, pathToFileURL(PAGE).href];
  try {
    execFileSync(process.env.CHROMIUM ?? 'chromium', args, { stdio: 'ignore' });
  } catch (cause) {
    throw new Error('Chromium did not take the picture. Install it, or name its program in CHROMIUM.', { cause });
  }
}

// A copy has no history, and its paths read as a user's would.
const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'flakerad-demo-')));
try {
  const shop = path.join(scratch, 'shop');
  fs.cpSync(path.join(ROOT, 'fixtures', 'shop'), shop, { recursive: true });
  fs.rmSync(path.join(shop, '.flakerad'), { recursive: true, force: true });
  const outputs = TESTS.map((name) => flakerad(shop, ['watch', name]));
  process.stdout.write(flakerad(shop, ['history']) + flakerad(shop, ['report', '--out', PAGE]));
  photograph(path.join(scratch, 'chromium'));
  writeSample(outputs[outputs.length - 1]);
} catch (error) {
  console.error(/** @type {Error} */ (error).message);
  process.exitCode = 1;
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
}
