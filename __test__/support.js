const { spawn } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const ROOT = path.join(__dirname, '..');
/** The variables of whatever runs these tests, which would change the output. */
const OUTER =
  /^(NODE_TEST_CONTEXT|GITHUB_(ACTIONS|STEP_SUMMARY)|REPL_ID|EDITOR|TERM_PROGRAM|\w+_AGENT|(CLAUDE|CODEX|COPILOT|GEMINI|GOOSE|JUNIE|OPENCODE).*)$/;

/** Writes a throwaway project that sees this checkout's packages. An object is written as JSON. */
function createProject(t, files) {
  const dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'project ')));
  t.after(() => fs.rmSync(dir, { recursive: true, force: true }));
  fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(dir, 'node_modules'), 'junction');
  for (const [name, content] of Object.entries(files)) {
    const isData = typeof content === 'string' || Buffer.isBuffer(content);
    fs.mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    fs.writeFileSync(path.join(dir, name), isData ? content : JSON.stringify(content, null, 2));
  }
  return dir;
}

/** Starts a program as a user's shell would. `finished` resolves to its status, signal, stdout and stderr. */
function start(program, args, { cwd, env } = {}) {
  const outer = Object.fromEntries(
    Object.keys(process.env)
      .filter((name) => OUTER.test(name))
      .map((name) => [name, undefined]),
  );
  const child = spawn(process.execPath, [path.join(ROOT, 'npm', 'lib', `${program}.js`), ...args], {
    cwd,
    env: { ...process.env, ...outer, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  const finished = new Promise((resolve) =>
    child.on('close', (status, signal) => resolve({ status, signal, ...output })),
  );
  return { child, output, finished };
}

const flakerad = (args, options) => start('flakerad', args, options).finished;
const flakehunter = (args, options) => start('flakehunter', args, options).finished;

module.exports = { ROOT, createProject, start, flakerad, flakehunter };
