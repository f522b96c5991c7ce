/** A history record as version 1 of the format has it. Later releases must go on reading it, so add no key here. */
function record(name, fields = {}) {
  const tally = { runs: 8, failed: 3, failedRuns: [2, 5, 7] };
  const half = (seed, failed) => ({
    runs: 8,
    failed,
    setting: { seed, order: { mode: 'alone' } },
    description: `with seed ${seed}`,
  });
  return {
    version: 1,
    test: { name, file: 'test/cart.test.js', occurrence: 0, line: 12 },
    runner: 'jest',
    command: 'node node_modules/jest/bin/jest.js',
    verdict: 'non-deterministic-input',
    kind: 'random',
    latent: false,
    confidence: 0.9992,
    mode: 'default',
    conditions: ['baseline', 'fixed seed', 'frozen clock', 'isolated order'].map((it) => ({ name: it, ...tally })),
    baseline: tally,
    witness: { failing: half(7, 8), passing: half(9, 0) },
    failure: { message: 'expected a gift', error: 'AssertionError', at: 'test/cart.test.js:14', count: 3 },
    failures: [],
    totalRuns: 55,
    culprits: [],
    sites: [
      { file: 'src/gifts.js', line: 9, what: 'Math.random()', frame: [{ line: 9, text: 'Math.random() < 0.4' }] },
    ],
    evidence: 'It failed 8 of 8 runs with seed 7, and 0 of 8 with seed 9.',
    remediation: 'Mock Math.random.',
    hints: [],
    notes: [],
    observed: { calls: [], reads: [], writes: [], connections: [], programs: [] },
    suggestion: null,
    rulesOut: null,
    replay: ['replay', name, '--file', 'test/cart.test.js', '--seed', '7'],
    startedAt: '2026-03-04T05:06:07Z',
    durationMs: 12300,
    ...fields,
  };
}

/** The files of a project with this history. A string is written as it is. */
function withHistory(records) {
  const lines = records.map((it) => (typeof it === 'string' ? it : JSON.stringify(it)));
  return { '.flakerad/history.jsonl': `${lines.join('\n')}\n` };
}

module.exports = { record, withHistory };
