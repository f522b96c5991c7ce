const { Generator } = require('../../npm/hooks/controls/generator.js');
const { THREAD_POOL } = require('../../npm/hooks/controls/thread-pool.js');

const DELAY_MS = 12;
const KINDS = {
  operation: ['late', 'split'],
  timer: ['stall', 'slow-turn'],
  immediate: ['late'],
  frame: ['late'],
  clock: ['pause'],
  stopwatch: ['pause'],
};

/**
 * The paces to run a program under, as `runUnder` takes them.
 * @param {import('../../npm/hooks/protocol.js').Trace} trace of its probe
 * @param {number} seed
 */
function pacesFor({ sites, moments }, seed) {
  const sources = new Map(sites.map(({ id, source }) => [id, source]));
  const calls = moments
    .filter(({ isEnd }) => !isEnd)
    .map(({ call }) => [call, sources.get(call.replace(/\.\d+$/, ''))]);
  const points = calls.flatMap(([call, source]) => (KINDS[source] ?? []).map((kind) => ({ kind, call, ms: DELAY_MS })));
  const generator = new Generator(`schedule ${seed}`);
  const some = () =>
    points
      .filter(() => generator.fraction() < 0.3)
      .map((point) => ({ ...point, ms: 1 + Math.floor(generator.fraction() * 8) }));
  return [
    { pace: { mode: 'prompt' } },
    { pace: { mode: 'early' } },
    { reads: { mode: 'same-file-times' } },
    { pace: { mode: 'schedule', prompt: false, delays: [{ kind: 'late', call: THREAD_POOL, ms: DELAY_MS }] } },
    { pace: { mode: 'late-neighbours', ms: DELAY_MS }, asNeighbour: true },
    ...points
      .filter(({ kind }) => kind === 'late' || kind === 'stall')
      .map((delay) => ({ pace: { mode: 'schedule', prompt: false, delays: [delay] } })),
    ...[false, false, false, true].map((prompt) => ({ pace: { mode: 'schedule', prompt, delays: some() } })),
  ];
}

module.exports = { pacesFor };
