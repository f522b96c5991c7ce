const assert = require('node:assert/strict');
const { test } = require('node:test');
const { sourcePosition, useMapsOf } = require('../npm/hooks/source-position.js');

test("a line is mapped by the tests' realm when the runner's own has no maps", () => {
  const frame = { getLineNumber: () => 15, toString: () => `draw (${__filename}:15:1)` };
  assert.equal(sourcePosition(frame, __filename).line, 15);
  useMapsOf({ Error: { prepareStackTrace: () => `Error\n    at draw (${__filename}:4:1)` } });
  assert.deepEqual(sourcePosition(frame, __filename), { file: __filename, line: 4 });
});
