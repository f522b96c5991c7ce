// A control changes when, never what: under any pace, a random program gives what it gives on plain Node.
// For a longer search: DIFFERENTIAL_SEEDS=100-400 node --test __test__/differential.test.js
const assert = require('node:assert/strict');
const { test } = require('node:test');
const { runUnder } = require('./differential/harness.js');
const { pacesFor } = require('./differential/paces.js');
const { PIECE_COUNT, programOf } = require('./differential/programs.js');

const [first, last] = process.env.DIFFERENTIAL_SEEDS?.split('-').map(Number) ?? [0, 4 * PIECE_COUNT - 1];

for (let seed = first; seed <= (last ?? first); seed++) {
  const { name, run } = programOf(seed);
  test(`program ${seed}: ${name}`, async (t) => {
    const expected = await run();
    async function check(held) {
      try {
        const { result, trace } = await runUnder(held, run);
        assert.deepEqual(result, expected);
        return trace;
      } catch (error) {
        t.diagnostic(`under ${JSON.stringify(held)}`);
        throw error;
      }
    }
    for (const held of pacesFor(await check({ probe: true }), seed)) await check(held);
  });
}
