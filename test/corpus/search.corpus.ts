import { searchTools } from '#libs/discover';
import { corpusSnapshot, requestsOf } from '../../bench/search/corpus.js';

let snapshot, tools;

beforeAll(() => {
  snapshot = corpusSnapshot(process.env.CORPUS);
  tools = new Set(snapshot.tools);
});

/** The share of a set whose right tool is in the first five. It prints the misses, and the hits by band. */
async function hitRateOf(set) {
  const results = [];
  for (const { request, right } of requestsOf(set)) {
    const found = await searchTools(snapshot, tools, request, 5);
    results.push({ request, found, place: found.findIndex(({ id }) => right.includes(id)) });
  }
  const tally = (what, some) =>
    `${what}: ${some.length} requests, ${some.filter(({ place }) => place >= 0).length} in the first five, ` +
    `${some.filter(({ place }) => place === 0).length} first`;
  const misses = results.filter(({ place }) => place < 0);
  const lines = [
    tally(set, results),
    ...['high', 'medium', 'low'].map((band) =>
      tally(
        `  ${band}`,
        results.filter(({ found }) => (found[0]?.confidence ?? 'low') === band),
      ),
    ),
    ...(set === 'held-out'
      ? misses.map(({ request, found }) => `  missed: ${request} (${found[0]?.id})`)
      : []),
  ];
  process.stdout.write(`${lines.join('\n')}\n`);
  return 1 - misses.length / results.length;
}

test('the workspace holds the whole corpus, and every label names one of its tools', () => {
  const ids = new Set(snapshot.tools.map(({ id }) => id));
  expect(ids.size).toBeGreaterThan(2850);
  expect(requestsOf('held-out')).toHaveLength(60);
  const labels = [...requestsOf('held-out'), ...requestsOf('tuning')].flatMap(({ right }) => right);
  expect(labels.filter((id) => !ids.has(id))).toEqual([]);
});

test.each(['held-out', 'tuning'])(
  'the right tool is in the first five for 85%% of the %s requests',
  async (set) => {
    expect(await hitRateOf(set)).toBeGreaterThanOrEqual(0.85);
  },
);
