// When a browser's run lets the next one begin.
const assert = require('node:assert/strict');
const { test } = require('node:test');
const { Rest } = require('../npm/hooks/controls/page/rest.js');

/** After `exchanges`, of the two that the earlier run made. */
function restAfter(exchanges, { idleMs = 5000, hasStream = false } = {}) {
  const rest = new Rest();
  let hasBegun = false;
  for (let made = 0; made < exchanges; made++) rest.count();
  if (hasStream) rest.loseCount();
  rest.expect(2, { idleMs: () => idleMs }, () => (hasBegun = true));
  rest.stop();
  return { rest, hasBegun };
}

test('a run rests only once it has made every exchange, and is idle', () => {
  const rests = [restAfter(2), restAfter(1), restAfter(2, { idleMs: 0 }), restAfter(2, { hasStream: true })];
  assert.deepEqual(
    rests.map(({ hasBegun }) => hasBegun),
    [true, false, false, false],
  );
});

test('an exchange wakes only a run that was resting', () => {
  const traces = [restAfter(2), restAfter(1), restAfter(2, { hasStream: true })].map(({ rest }) => {
    rest.count();
    return rest.trace();
  });
  assert.deepEqual(traces, [
    { exchanges: 3, hasWoken: true },
    { exchanges: 2, hasWoken: false },
    { exchanges: 0, hasWoken: false },
  ]);
});
