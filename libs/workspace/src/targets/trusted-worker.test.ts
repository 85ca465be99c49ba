import { secretNamesOf } from '#libs/route';
import { compileWorkspace, workerSamplesOf } from '../index.js';

const PAY = {
  description: 'Pays.',
  input: { required: ['amount'], properties: { amount: { type: 'integer' } } },
};
const SHOP = {
  target: 'worker',
  base_url: 'https://api.shop.example',
  methods: ['GET', 'POST'],
  auth: { scheme: 'bearer', secret: 'SHOP_TOKEN' },
  worker: { url: 'https://worker.example/step/', signing_key: 'SHOP_WORKER_KEY' },
  reviewer: 'platform-lead',
  tools: { pay: PAY, get: { description: 'Gets.', read_only: true, input: {} } },
};

function compile(change = {}, { names = ['shop'], policy = 'permit (principal, action, resource);' } = {}) {
  const connections = Object.fromEntries(names.map((name) => [name, { ...SHOP, ...change }]));
  const file = { version: 1, workspace: 'acme', env: 'prod', connections, agents: { a: { tools: ['*'] } } };
  return compileWorkspace({ 'workspace.yaml': JSON.stringify(file, null, 1), 'policies/a.cedar': policy });
}
const causesOf = ({ problems }) => problems.map(({ message }) => message);
const paying = (more) => ({ tools: { ...SHOP.tools, pay: { ...PAY, ...more } } });

it('a tool is a destructive write with closed arguments, unless it says otherwise', () => {
  const { workspace, ...report } = compile();
  expect(report).toEqual({ problems: [], warnings: [] });
  expect(workspace.connections).toMatchObject([
    {
      tier: 'trusted_worker',
      trustedWorker: { url: SHOP.worker.url, reviewer: 'platform-lead', mayVerify: false },
    },
  ]);
  expect(workspace.tools).toMatchObject([
    {
      id: 'shop.pay',
      readOnly: false,
      destructive: true,
      inputSchema: { type: 'object', additionalProperties: false },
    },
    { id: 'shop.get', readOnly: true, destructive: false },
  ]);
  expect(secretNamesOf(workspace)).toEqual(['SHOP_TOKEN', 'SHOP_WORKER_KEY']);
});

it.each([
  [/reviewer: is missing/, { reviewer: undefined }],
  [/reviewer: must not be empty/, { reviewer: ' ' }],
  [/methods: is missing/, { methods: undefined }],
  [/methods\[0\]: expected GET/, { methods: ['TRACE'] }],
  [/custody: .*always in the gateway's vault/, { custody: 'federated' }],
  [/unknown key "idempotency"/, { idempotency: { header: 'Key', window: '1d' } }],
  [/worker.url: must not hold a user/, { worker: { ...SHOP.worker, url: 'https://me:pw@worker.example' } }],
  [/signing_key: this secret has another use/, { worker: { ...SHOP.worker, signing_key: 'SHOP_TOKEN' } }],
  [/show_headers\[0\]: may hold a credential/, { show_headers: ['Set-Cookie'] }],
  [/read_posts: is not used/, { methods: ['GET'], read_posts: ['/search'] }],
  [/tools: must have a tool/, { tools: {} }],
  [/this name cannot be used/, { tools: { 'a b': PAY } }],
  [/pay.description: is missing/, paying({ description: undefined })],
  [/pay.input: is missing/, paying({ input: undefined })],
  [/pay.input: must be of type object/, paying({ input: { type: 'array' } })],
  [/pay.input: .*unknown keyword: "requird"/, paying({ input: { requird: ['a'] } })],
  [/pay.input: .*properties\/a\/type must be/, paying({ input: { properties: { a: { type: 'strng' } } } })],
  [
    /can never contradict/,
    { trust: 'allow_connector_attested', ...paying({ effect: { contradicted_when: 'response.body.x' } }) },
  ],
  [/verifies only with "trust/, paying({ effect: { verified_when: 'response.body.x' } })],
])('%s', (cause, change) => {
  expect(causesOf(compile(change))).toEqual([expect.stringMatching(cause)]);
});

it('a workspace has five at most', () => {
  expect(causesOf(compile({}, { names: [...'abcde'] }))).toEqual([]);
  expect(causesOf(compile({}, { names: [...'abcdef'] }))).toEqual([
    expect.stringContaining('at most 5 trusted workers'),
  ]);
});

it('a policy is typed by the declared input', () => {
  const policy =
    'permit (principal, action == Action::"shop.pay", resource) when { context.args.amont > 1 };';
  expect(causesOf(compile({}, { policy }))).toEqual([expect.stringContaining('amont')]);
});

it('a mistake in a sample is reported at its line', () => {
  const text =
    '\uFEFFversion: 1\r\nsamples:\r\n  - { tool: pai, steps: [] }\r\n  - { tool: pay, arguments: { amount: x }, steps: [] }\r\n';
  expect(workerSamplesOf('s.yaml', text, compile().workspace.tools).problems).toMatchObject([
    { line: 3, message: expect.stringContaining('did you mean "pay"') },
    { line: 4, message: expect.stringContaining('amount must be an integer') },
  ]);
});
