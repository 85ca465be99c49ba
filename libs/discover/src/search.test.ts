import fc from 'fast-check';
import { agentOf, snapshotOf, toolOf } from '../../../test/support/discovery.js';
import { catalogOf } from './catalog.js';
import { answerDiscovery, route, searchTools } from './index.js';
import { queryOf } from './query.js';
import { stemOf, wordsOf } from './words.js';

const search = (tools, query, limit = 5) => searchTools(snapshotOf(tools), new Set(tools), query, limit);
const idsFor = async (tools, query) => (await search(tools, query)).map(({ id }) => id);

const SHOP = [
  toolOf('shop.createRefund', '<p>Refunds an order.</p> See https://example.com/zebra for more.'),
  toolOf('shop.listRefunds', 'Lists refunds.'),
  toolOf('shop.getOrder', 'Fetches one order.'),
  toolOf('shop.deleteOrder', 'Deletes an order.'),
];

test.each([
  ['getAppsV1APIResources', 'get apps v1 api resources'],
  ['issues/list-for_repo', 'issues list for repo'],
  ['Créer un reçu', 'creer un recu'],
  ['ガイド返金', 'ガ イ ド 返 金'],
])('%s is split into words', (text, words) => expect(wordsOf(text).join(' ')).toBe(words));

test.each([
  'create creates created creating creation',
  'reply replies replied',
  'status statuses',
  'address addresses',
  'pin pins pinned',
  'add added',
  'cancel canceled cancelled',
  'authorise authorized authorization',
])('%s have one stem', (forms) => expect(new Set(forms.split(' ').map(stemOf)).size).toBe(1));

test('a result has a band and the matched terms, and no score', async () => {
  expect((await search(SHOP, 'Please refund the order'))[0]).toEqual({
    id: 'shop.createRefund',
    name: 'shop__createRefund',
    summary: 'Refunds an order.',
    readOnly: false,
    destructive: false,
    confidence: 'high',
    matchedTerms: ['refund', 'order'],
  });
  expect((await search(SHOP, 'order pizza with olives'))[0].confidence).toBe('low');
  for (const query of ['zebra', 'the of', '***', 'constructor __proto__'])
    expect(await search(SHOP, query)).toEqual([]);
});

test.each([
  ['Which refunds were made?', 'shop.listRefunds'],
  ['Show me the order', 'shop.getOrder'],
  ['Could you erase the order', 'shop.deleteOrder'],
  ['Take that order down', 'shop.deleteOrder'],
  ['shop__listRefunds', 'shop.listRefunds'],
])('%s finds %s', async (query, id) => expect((await idsFor(SHOP, query))[0]).toBe(id));

const body = (properties) => ({ inputSchema: { properties: { body: { properties } } } });

test.each([
  ['a tag', 'parcels', { tags: ['Parcel'] }],
  ['a path', 'parcel', { operation: { method: 'POST', path: '/v1/parcels/{zebra}' } }],
  ['a method', 'remove', { operation: { method: 'DELETE', path: '/' } }],
  ['an argument', 'postcode', body({ post_code: {}, postcode: {} })],
  ['a wrapped argument', 'postcode', body({ data: { properties: { postcode: {} } } })],
  ['a choice', 'express', body({ speed: { enum: ['EXPRESS', 7] } })],
  ['a keyword', 'courier', { keywords: ['courier'] }],
  ['two words as one', 'statefulset', { description: 'Of a StatefulSet.' }],
  ['one word as two', 'roll back', { description: 'A rollback.' }],
  ['a relative', 'subscriber', { description: 'A subscription.' }],
  ['the kind of a value', 'jo@example.org', { description: 'By email.' }],
])('%s finds a tool', async (_what, query, more) => {
  expect(await idsFor([toolOf('depot.alpha'), toolOf('depot.beta', '', more)], query)).toEqual([
    'depot.beta',
  ]);
});

test('a connection that is named comes first, and ties go by id whatever the order of the tools', async () => {
  const tools = ['zulip', 'github', 'asana'].map((name) => toolOf(`${name}.createIssue`));
  const byId = ['asana.createIssue', 'github.createIssue', 'zulip.createIssue'];
  expect(await idsFor(tools, 'new issue')).toEqual(byId);
  expect(await idsFor(tools.toReversed(), 'new issue')).toEqual(byId);
  expect((await search(tools, 'new issue', 1))[0].id).toBe(byId[0]);
  expect((await idsFor(tools, 'new GitHub issue'))[0]).toBe('github.createIssue');
});

test('only the first 32 terms of a query count, and any text is a query', async () => {
  const filler = (count) => Array.from({ length: count }, (_, n) => `w${n}`).join(' ');
  expect((await search(SHOP, `${filler(31)} refund`))[0].matchedTerms).toEqual(['refund']);
  expect(await search(SHOP, `${filler(32)} refund`)).toEqual([]);
  fc.assert(
    fc.property(fc.string({ unit: 'binary', maxLength: 2000, size: 'max' }), (text) => {
      expect(queryOf(text, new Set()).terms.length).toBeLessThanOrEqual(32);
    }),
    { seed: 7, numRuns: 50 },
  );
});

test('a snapshot is indexed once, and other work runs meanwhile', async () => {
  const snapshot = snapshotOf(Array.from({ length: 800 }, (_, n) => toolOf(`depot.getBay${n}`)));
  let turns = 0;
  let timer;
  const tick = () => (timer = setImmediate(() => (turns++, tick())));
  tick();
  const [one, other] = await Promise.all([catalogOf(snapshot), catalogOf(snapshot)]);
  clearImmediate(timer);
  expect(other).toBe(one);
  expect(turns).toBeGreaterThanOrEqual(50);
});

test('every answer is what it would be if the hidden tools had never been there', async () => {
  const WORDS =
    'get list create delete order refund subscriber subscription roll back rollback desk shop GitHub';
  const word = fc.constantFrom(...WORDS.split(' '));
  const text = fc.array(word, { minLength: 1, maxLength: 5 }).map((words) => words.join(' '));
  const tools = fc.uniqueArray(
    fc
      .tuple(fc.constantFrom('shop', 'desk', 'ledger', 'github'), word, word, text, fc.boolean())
      .map(([connection, verb, noun, description, hidden]) =>
        toolOf(`${connection}.${verb}_${noun}`, description, { hidden }),
      ),
    { selector: ({ id }) => id, minLength: 2, maxLength: 24, size: 'max' },
  );
  const worlds = tools.chain((all) =>
    fc.tuple(
      fc.constant(all),
      fc.array(fc.tuple(text, fc.shuffledSubarray(all, { minLength: 1, maxLength: 2 })), { maxLength: 3 }),
    ),
  );
  let found = 0;
  await fc.assert(
    fc.asyncProperty(worlds, text, async ([all, jobs], query) => {
      const agent = agentOf(
        all.flatMap(({ id, hidden }) => (hidden ? [] : id)),
        { discovery: 'progressive' },
      );
      const answersAmong = async (present) => {
        const capabilities = jobs
          .map(([description, bound], n) => ({
            name: `job${n}`,
            description,
            keywords: [description],
            bindings: bound.filter((tool) => present.includes(tool)).map(({ id }) => ({ tool: id })),
          }))
          .filter(({ bindings }) => bindings.length > 0);
        const seeker = { snapshot: snapshotOf(present, { capabilities }), agent };
        const floor = { min_evidence: 'connector_attested', limit: 25 };
        const asked = [
          route(seeker, { query, ...floor }),
          route(seeker, { capability: 'job0', ...floor }),
          ...[query, all[0].id].map((query) =>
            answerDiscovery(seeker, { tool: 'search_tools', args: { query, limit: 25 } }),
          ),
          answerDiscovery(seeker, { tool: 'describe_tool', args: { name: all[0].id } }),
        ];
        return Promise.all(
          asked.map((answer) => answer.catch((refusal) => refusal.body ?? Promise.reject(refusal))),
        );
      };
      const answers = await answersAmong(all);
      expect(answers).toEqual(await answersAmong(all.filter(({ hidden }) => !hidden)));
      found += answers[0].candidates.length;
    }),
    { seed: 7, numRuns: 200 },
  );
  expect(found).toBeGreaterThan(200);
});
