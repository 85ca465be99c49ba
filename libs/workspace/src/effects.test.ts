import { formatProblem } from '#libs/contracts';
import { unsatisfiable } from '#libs/effects';
import { compileWorkspace } from './index.js';

const body = {
  content: {
    'application/json': { schema: { type: 'object', properties: { amount: { type: 'integer' } } } },
  },
};
const spec = JSON.stringify({
  openapi: '3.1.0',
  paths: {
    '/refunds': { post: { operationId: 'refund', requestBody: body }, get: { operationId: 'listRefunds' } },
    '/search': { post: { operationId: 'search' } },
  },
});

function problemsWith(effect, connection = '') {
  const { problems } = compileWorkspace({
    'shop.json': spec,
    'policies/all.cedar': 'permit (principal, action, resource);',
    'workspace.yaml': `version: 1
workspace: acme
connections:
  twin: { target: open_api, base_url: https://twin.example, spec: shop.json }
  shop:
    target: open_api
    base_url: https://shop.example
    spec: shop.json
    ${connection}
    tools:
      search: { read_only: true }
      refund:
        effect: ${JSON.stringify(effect)}
`,
  });
  return problems.map(formatProblem);
}

const readingBack = (tool, verified_when = 'readback.body.done') => ({ readback: { tool }, verified_when });
const webhook = {
  match: [{ call: 'receipt.id', event: 'event.body.key' }],
  verified_when: 'event.body.done',
};

it.each([
  [{ verified_when: "response.status == 200 && response.body.state == 'done'" }],
  [{ contradicted_when: 'response.status == 202' }],
  [readingBack('listRefunds', 'readback.status == 404')],
  [readingBack('shop.listRefunds')],
  [readingBack('search')],
])('accepts %j', (effect) => {
  expect(problemsWith(effect)).toEqual([]);
});

it.each([
  [{}, 'checks nothing'],
  [{ verified_when: 'response.status == 200' }, 'a 2xx alone'],
  [{ verified_when: 'true' }, 'a 2xx alone'],
  [{ verified_when: 'response.body.a ==' }, 'not valid CEL'],
  [{ verified_when: 'readback.body.done' }, 'no variable `readback`'],
  [{ verified_when: 'response.bdy.done' }, 'no field `bdy`'],
  [
    { verified_when: 'response.body.amount == args.body.amuont' },
    'no argument body.amuont; did you mean "amount"?',
  ],
  [readingBack('refund'), 'shop.refund is not a read'],
  [readingBack('twin.listRefunds'), 'must be a tool of connection shop'],
  [readingBack('listRefunds', 'response.body.done'), 'readback: is not used'],
  [
    { lookup: { tool: 'listRefunds', args: 'response.body', found_when: 'lookup.body.n > 0' } },
    'no variable `response`',
  ],
  [{ lookup: { tool: 'listRefunds', found_when: 'args.body.amount > 0' } }, 'must read lookup'],
  [{ webhook }, 'needs a "webhook"'],
  [{ ...readingBack('search'), deadline: '10' }, 'with its unit'],
])('refuses %j, with its line', (effect, cause) => {
  const found = problemsWith(effect).filter((problem) => problem.includes(cause));
  expect(found).toEqual([
    expect.stringMatching(/^workspace\.yaml:13:\d+: connections\.shop\.tools\.refund\.effect/),
  ]);
});

it.each([
  ['webhook: { scheme: twilio, secret: HOOK }', 'webhook.url: is missing'],
  ['idempotency: { header: Content-Type, window: 24h }', 'already in use'],
  ['idempotency: { header: Idempotency-Key }', 'window: is missing'],
])('refuses %s', (connection, cause) => {
  expect(problemsWith(readingBack('search'), connection)).toEqual([expect.stringContaining(cause)]);
});

it.each([
  ['native', []],
  ['trusted_worker', ['verified_when', 'contradicted_when']],
  ['federated', ['verified_when', 'contradicted_when', 'webhook.verified_when']],
])('finds what a %s connection can never satisfy', (tier, paths) => {
  const effect = {
    verifiedWhen: 'response.body.done',
    contradictedWhen: 'response.body.failed',
    webhook: { verifiedWhen: 'event.body.done', contradictedWhen: 'event.body.failed' },
  };
  expect(unsatisfiable(effect, tier).map(({ path }) => path.join('.'))).toEqual(paths);
});
