const assert = require('node:assert/strict');
const { it } = require('node:test');
const { huntAsDocumented } = require('../../__test__/suites.js');

for (const [runner, suite] of Object.entries({ pytest: 'pytest', Go: 'go', RSpec: 'rspec' })) {
  it(`hunts a ${runner} suite`, async (t) => {
    const { flakes, warnings } = await huntAsDocumented(t, runner, suite);
    assert.deepEqual([flakes.length, flakes[0].watch, warnings], [1, undefined, []]);
  });
}
