// Runs the README's commands for users, in its order, on a copy of fixtures/shop.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, tempFolder, terminal, userEnvironment } = require('./support.js');

/** Each has its own check: `registry.js`, `.ci/suites` and `.ci/run`. */
const RUN_ELSEWHERE = [
  'npm install --save-dev flakerad',
  'npx flakehunter --reports test-results -- pytest --junitxml=test-results/junit.xml',
  'npm start',
  'npm test',
];
/** Those that are to find a flake. */
const RED = ['npx flakerad ci --from-log ci.log', 'npx flakerad scan'];

const LOG = `✖ failing tests:

test at test/drafts.test.js:14:3
✖ are saved a moment later (22.1ms)
  AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:

  '' !== 'Five stars'

      at TestContext.<anonymous> (/home/runner/work/shop/shop/test/drafts.test.js:18:12)
`;

function commandsOfReadme() {
  const blocks = [...fs.readFileSync(path.join(ROOT, 'README.md'), 'utf8').matchAll(/^```sh\n([^]*?)\n```/gm)];
  return blocks.flatMap(([, block]) => block.split('\n')).map((line) => line.replace(/\s+#.*/, ''));
}

/** `packages` is a `node_modules` that has flakerad. */
function checkReadme(packages) {
  const shop = tempFolder();
  fs.cpSync(path.join(ROOT, 'fixtures', 'shop'), shop, {
    recursive: true,
    filter: (file) => !file.endsWith('.flakerad'),
  });
  // These fail by themselves now and then, which would make the exit codes a matter of luck.
  for (const name of ['session', 'stock']) fs.rmSync(path.join(shop, 'test', `${name}.test.js`));
  fs.cpSync(packages, path.join(shop, 'node_modules'), { recursive: true, verbatimSymlinks: true });
  fs.appendFileSync(path.join(shop, '.gitignore'), 'node_modules\n');
  fs.writeFileSync(path.join(shop, 'ci.log'), LOG);
  const run = terminal(shop, { ...userEnvironment(), GITHUB_BASE_REF: '', AI_AGENT: '', npm_config_offline: 'true' });
  const commit = () => run('git add -A && git -c user.name=a -c user.email=a@example.com commit -qm a');
  run('git init -q -b main');
  commit();

  const commands = commandsOfReadme();
  assert.deepEqual(
    commands.filter((line) => RUN_ELSEWHERE.includes(line)),
    RUN_ELSEWHERE,
  );
  for (const line of commands.filter((it) => !RUN_ELSEWHERE.includes(it))) {
    const output = run(line, RED.includes(line) ? 1 : 0);
    // What the reader does next.
    if (line.includes(' watch ')) run(`${/git apply \S+/.exec(output) ?? assert.fail(output)}`);
    if (line.includes(' verify ')) commit();
  }
}

module.exports = { checkReadme };
