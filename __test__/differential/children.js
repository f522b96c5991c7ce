// Pieces over child processes. Node promises no order between a child's exit and its output.
const assert = require('node:assert/strict');
const childProcess = require('node:child_process');
const { once } = require('node:events');
const { textOf, watch } = require('./events.js');

/** `cat` starts far sooner than Node. */
const CAT =
  process.platform === 'win32' ? [process.execPath, ['-e', 'process.stdin.pipe(process.stdout)']] : ['cat', []];

function filter({ some, word }) {
  const words = some(1, 3, word);
  return async () => {
    const child = childProcess.spawn(...CAT);
    const [own, output] = [watch(child, ['spawn', 'exit', 'close']), watch(child.stdout, ['data', 'end', 'close'])];
    const text = textOf(child.stdout);
    for (const part of words) child.stdin.write(part);
    child.stdin.end();
    const [code] = await once(child, 'close');
    assert.ok(output.seen.includes('end'), 'the output ends before the child closes');
    return [code, await text, await own.closed, await output.closed];
  };
}

function killed({ pick, flip }) {
  const [signal, waitsForEcho] = [pick('SIGTERM', 'SIGKILL'), flip()];
  return async () => {
    const child = childProcess.spawn(...CAT);
    if (waitsForEcho) {
      child.stdin.write('.');
      await once(child.stdout, 'data');
    }
    return [child.kill(signal), await once(child, 'close'), child.kill(signal)];
  };
}

module.exports = { filter, killed };
