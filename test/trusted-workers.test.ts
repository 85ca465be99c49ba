import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cleanEnvironment, eventually, freePort, Gateway, runCli, Vendor } from '#libs/testkit';
import { generateSigningKey } from '#libs/trusted-worker';
import { ToolError } from '#libs/trusted-worker-sdk';
import { readSources } from '#libs/workspace';
import { GITHUB_TOKEN, MockGitHub } from './support/github.js';
import { SHOP_TOKEN } from './support/shop.js';
import { PUBLIC_KEY, shopSections, startWorker, WORKER_KEY } from './support/trusted-worker.js';

const EXAMPLE = 'examples/github-worker';
let vendor, elsewhere, hub, github, worker, example, exampleUrl, gateway, key, sequence;

const call = async (...args) => (await gateway.call(key, ...args)).body;
const receiptOf = async ({ receipt }) => (await gateway.edge(key, 'GET', `/v1/receipts/${receipt.id}`)).body;
const stepsOf = async (answered) =>
  (await receiptOf(answered)).steps.map(({ method, outcome }) => `${method} ${outcome}`);
const cli = (args, env?) => runCli(args, { cwd: gateway.folder, env });
const sent = () => vendor.seen.map(({ method, url }) => `${method} ${url}`);

/** Runs `plan` as the worker's tool. */
function running(plan, tool = 'shop.write', args = {}, headers = undefined) {
  sequence = plan;
  return call(tool, args, headers);
}

const threeWrites = async (to) => {
  for (const path of ['/a', '/b', '/c']) await to.json('POST', path, {});
  return 'done';
};

function vendorAnswers(path, respond) {
  vendor.respond = (request, response) =>
    request.url === `/v1${path}` ? respond(response) : Vendor.echo(request, response);
}

beforeAll(async () => {
  [vendor, elsewhere, hub] = await Promise.all([Vendor.start(), Vendor.start(), Vendor.start()]);
  const run = (_, to) => sequence(to);
  worker = await startWorker('acme/shop', { read: run, write: run, pay: run, once: run });
  const PORT = String(await freePort());
  exampleUrl = `http://127.0.0.1:${PORT}`;
  example = spawn(process.execPath, [`${EXAMPLE}/serve.js`], {
    env: { ...cleanEnvironment(), PORT, GITHUB_WORKER_PUBLIC_KEY: PUBLIC_KEY },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  await once(example.stdout, 'data');

  const files = await readSources(`${EXAMPLE}/workspace`);
  files['workspace.yaml'] = files['workspace.yaml']
    .replace('https://api.github.com', `${hub.url}\n    allow_private: true`)
    .replace('http://127.0.0.1:9100', exampleUrl)
    .replace('agents:', shopSections({ vendor, elsewhere, worker }))
    .replace("['github.*']", "['*']");
  files['policies/rest.cedar'] = 'permit (principal, action in Action::"call_tool", resource);';
  const secrets = { SHOP_TOKEN, GITHUB_TOKEN, WORKER_KEY, GITHUB_WORKER_KEY: WORKER_KEY };
  gateway = await Gateway.start({ files, env: { ...secrets, COUNTERFOIL_LEASE_MS: '2000' }, split: true });
  ({ key } = await gateway.createKey('writer'));
}, 120_000);
beforeEach(() => {
  vendor.reset();
  elsewhere.reset();
  worker.intercept = undefined;
  github = new MockGitHub(hub);
});
afterAll(() => {
  example?.kill();
  return Promise.all([gateway, vendor, elsewhere, hub, worker].map((each) => each?.stop()));
});

describe('the GitHub example', () => {
  const repository = { owner: 'acme', repo: 'site' };
  const files = [
    { path: 'a.md', content: 'A' },
    { path: 'docs/b.md', content: 'B' },
  ];
  const commit = { ...repository, branch: 'docs/intro', message: 'A private message', files };

  it('commits two files, and is verified on the word of the worker', async () => {
    const answered = await call('github.commitFiles', commit);
    expect(answered.result).toMatchObject({
      commit: github.branches.get('docs/intro'),
      parent: github.branches.get('main'),
    });
    expect(github.filesOn('docs/intro')).toEqual({ 'README.md': 'Site', 'a.md': 'A', 'docs/b.md': 'B' });
    const receipt = await eventually(async () => {
      const now = await receiptOf(answered);
      expect(now).toMatchObject({
        verification: 'verified',
        trust: 'connector_attested',
        tier: 'trusted_worker',
      });
      return now;
    });
    expect(receipt.steps).toEqual(
      [
        ['GET', 200],
        ['GET', 200],
        ['POST', 201],
        ['POST', 201],
        ['PATCH', 200],
      ].map(([method, vendorStatus], at) => ({
        method,
        host: new URL(hub.url).host,
        writes: method !== 'GET',
        outcome: 'succeeded',
        trust: 'gateway_observed',
        vendorStatus,
        vendorRequestId: `GH:${at + 1}`,
        sentAt: expect.any(String),
        endedAt: expect.any(String),
      })),
    );
    expect(JSON.stringify(await gateway.entries())).not.toMatch(/docs\/intro|private message|acme\/site/);
  });

  it('tells every reader which steps stand when the branch has moved', async () => {
    const theirs = github.store({ tree: 't', parents: [], message: 'Theirs' });
    github.before = ({ method }) => method === 'PATCH' && github.branches.set('docs/intro', theirs);
    const answered = await call('github.commitFiles', commit);
    expect(answered).toMatchObject({
      receipt: { outcome: 'failed' },
      error: { code: 'partly_done', retryable: false },
    });
    expect(answered.error.message).toMatch(
      /not a fast forward.*Step 3 \(POST, 201\) took effect\. Step 4 .* Step 5 \(PATCH, 422\) was refused/,
    );
    expect(github.branches.get('docs/intro')).toBe(theirs);

    const { id } = answered.receipt;
    const { result } = await call('get_receipt', { id });
    expect(result).toMatchObject({
      next: expect.stringContaining('not undone'),
      steps: Array(5).fill({ trust: 'gateway_observed' }),
    });
    expect((await cli(['receipts', 'show', id])).stdout).toMatch(
      /^5 +PATCH +\S+ +write +failed +422 +GH:\d+ .*gateway_observed$/m,
    );
  });

  it('joins pages', async () => {
    for (let at = 0; at < 248; at++) github.branches.set(`b${at}`, 'c');
    const answered = await call('github.listBranches', repository);
    expect(answered.result.branches.map(({ branch }) => branch)).toEqual([...github.branches.keys()]);
    expect(await stepsOf(answered)).toEqual(Array(3).fill('GET succeeded'));
  });

  it('sends nothing for an argument that would climb out of its path', async () => {
    const answered = await call('github.getBranch', { ...repository, branch: '../../../../user' });
    expect(answered).toMatchObject({ receipt: { outcome: 'not_sent' }, error: { code: 'worker_error' } });
  });

  it('passes check-worker, which fails the same worker under another key', async () => {
    const args = ['connectors', 'check-worker', `${EXAMPLE}/workspace`, 'github', '--url', exampleUrl];
    const [good, bad] = await Promise.all(
      [WORKER_KEY, generateSigningKey()].map((GITHUB_WORKER_KEY) =>
        runCli(args, { env: { GITHUB_WORKER_KEY } }),
      ),
    );
    expect(good).toMatchObject({ code: 0, stdout: expect.stringContaining('23 checks, 0 failed.') });
    expect(bad).toMatchObject({ code: 1, stdout: expect.stringMatching(/^FAIL +takes a good token: .*401/) });
  });
});

describe('a worker', () => {
  it('is shown no secret, even one that the vendor echoes', async () => {
    vendor.respond = ({ headers: { authorization } }, response) =>
      response
        .writeHead(200, {
          'x-echo': authorization,
          'set-cookie': 'session=CANARY',
          link: `<?t=${encodeURIComponent(authorization)}>`,
        })
        .end(JSON.stringify({ authorization }));
    const { result } = await running((to) => to.send({ method: 'GET', url: '/me' }));
    expect(vendor.seen[0].headers.authorization).toBe(`Bearer ${SHOP_TOKEN}`);
    expect(result).toEqual({
      status: 200,
      headers: { 'x-echo': 'Bearer [redacted]', link: '<?t=Bearer%20[redacted]>' },
      json: { authorization: 'Bearer [redacted]' },
    });
    expect(worker.heard).toContain('[redacted]');
    expect(worker.heard + gateway.logs).not.toMatch(/CANARY|cf_wsec_|cf_live_/);
  });

  it('may upload bytes to a listed host, without the credential', async () => {
    const upload = { method: 'POST', url: `${elsewhere.url}/up?sig=1`, base64: '/wA=', credential: false };
    const answered = await running((to) => to.send(upload));
    expect(elsewhere.seen).toMatchObject([{ url: '/up?sig=1', bytes: Buffer.from([255, 0]) }]);
    expect(elsewhere.seen[0].headers.authorization).toBeUndefined();
    expect((await receiptOf(answered)).steps).toMatchObject([{ host: new URL(elsewhere.url).host }]);
  });

  it('has its error withheld where that names a redacted field', async () => {
    const saying = async (said) =>
      (await running(() => Promise.reject(new ToolError(said)), 'shop.read')).error.message;
    expect(await saying('The card 4242 has expired.')).not.toContain('4242');
    expect(await saying('No such order.')).toContain('No such order.');
  });

  it('may plan only reads for a read tool, whose result goes through its overlay', async () => {
    const searched = await running(
      async (to) => ({ card: '4242', ...(await to.json('POST', '/search', {})) }),
      'shop.read',
    );
    expect(searched.result).toMatchObject({ card: '[redacted]', url: '/v1/search' });
    expect((await running(threeWrites, 'shop.read')).error.message).toContain(
      'a write for a tool that only reads',
    );
    expect(sent()).toEqual(['POST /v1/search']);
  });

  it('is stopped at a host that the connection lacks', async () => {
    hub.reset();
    const answered = await running((to) => to.json('GET', `${hub.url}/x`));
    expect(answered).toMatchObject({ receipt: { outcome: 'not_sent' }, error: { code: 'worker_error' } });
    expect(hub.seen).toEqual([]);
  });

  it('is stopped at its fifth write', async () => {
    const answered = await running(async (to) => [await threeWrites(to), await threeWrites(to)]);
    expect(answered.error.message).toContain('more than 4 writes');
    expect(answered.receipt.outcome).toBe('unknown');
    expect(sent()).toHaveLength(4);
  });

  it('is not waited for past the timeout', async () => {
    worker.intercept = () => true;
    expect(await call('hasty.read')).toMatchObject({
      receipt: { outcome: 'not_sent' },
      error: { retryable: true },
    });
  });

  it('on a private address needs its own allow_private', async () => {
    expect((await call('guarded.read')).error).toMatchObject({ code: 'address_refused' });
  });

  it('is asked again after a passing fault, and no write is repeated', async () => {
    let asked = 0;
    worker.intercept = (_, response) => ++asked === 2 && response.writeHead(503).end();
    expect((await running(threeWrites)).result).toBe('done');
    expect(sent()).toEqual(['POST /v1/a', 'POST /v1/b', 'POST /v1/c']);
  });

  it('is not called with a secret that is no signing key', async () => {
    await gateway.admin('PUT', '/secrets/WORKER_KEY', { value: 'a password' });
    const answered = await running(threeWrites);
    await gateway.admin('PUT', '/secrets/WORKER_KEY', { value: WORKER_KEY });
    expect(answered).toMatchObject({
      receipt: { outcome: 'not_sent' },
      error: { code: 'secret_unavailable' },
    });
  });
});

describe('a failure midway', () => {
  const claimsSuccess = (to) => threeWrites(to).catch(() => 'done');

  it.each([
    ['a lost answer', (response) => response.destroy()],
    ['a 500', (response) => response.writeHead(500).end()],
  ])('%s to a write is unknown, whatever the worker would say', async (_, respond) => {
    vendorAnswers('/b', respond);
    const answered = await running(claimsSuccess);
    expect(answered).toMatchObject({
      receipt: { outcome: 'unknown' },
      error: { code: 'outcome_unknown', retryable: false },
    });
    expect(await stepsOf(answered)).toEqual(['POST succeeded', 'POST unknown']);
    expect(sent()).toHaveLength(2);
  });

  it('a claim of success leaves the refusal on the receipt', async () => {
    vendorAnswers('/b', (response) => response.writeHead(409).end());
    const answered = await running(claimsSuccess);
    expect(await receiptOf(answered)).toMatchObject({
      verification: 'unverified',
      trust: 'connector_attested',
      vendorStatus: 409,
    });
    expect(await stepsOf(answered)).toEqual(['POST succeeded', 'POST failed']);
  });

  it.each([
    ['an error of the worker', new ToolError('Nothing happened.')],
    ['a fault of the worker', new Error('CANARY')],
  ])('%s after good writes does not make the call failed', async (_, error) => {
    const answered = await running((to) => threeWrites(to).then(() => Promise.reject(error)));
    expect(answered.receipt.outcome).toBe('unknown');
    expect(answered.error.message).toContain('Step 3 (POST, 200) took effect.');
    expect(answered.error.message).not.toContain('CANARY');
  });

  it('gives back a running total, or a dedupe claim, only if nothing was written', async () => {
    const refusing = (path) => vendorAnswers(path, (response) => response.writeHead(400).end());
    const attempt = async () => [
      (await running(threeWrites, 'shop.pay', { amount: 60 })).error.code,
      (await running(threeWrites, 'shop.once', { order: 'o1' })).error.code,
    ];
    refusing('/a');
    expect(await attempt()).toEqual(['vendor_error', 'vendor_error']);
    refusing('/b');
    expect(await attempt()).toEqual(['partly_done', 'partly_done']);
    vendor.reset();
    expect(await attempt()).toEqual(['limit_exceeded', 'partly_done']);
    expect(sent()).toEqual([]);
  });

  it('a key that is revoked stops the next step', async () => {
    const other = await gateway.createKey('writer');
    vendorAnswers('/a', (response) =>
      gateway.admin('DELETE', `/keys/${other.id}`).then(() => response.end()),
    );
    sequence = threeWrites;
    const answered = (await gateway.call(other.key, 'shop.write')).body;
    expect(answered.error.code).toBe('partly_done');
    expect(await stepsOf(answered)).toEqual(['POST succeeded', 'POST not_sent']);
    expect(sent()).toHaveLength(1);
  });

  it('a replica that stalls past its lease sends no more, and adds what it saw', async () => {
    const pid = gateway.pids.dispatch;
    let answer;
    vendorAnswers('/b', (response) => (answer = () => response.end()));
    const calling = running(threeWrites);
    await eventually(() => expect(sent()).toHaveLength(2));
    const keys = JSON.parse(await readFile(join(gateway.folder, '.counterfoil/keys.json'), 'utf8'));
    const env = {
      REDIS_URL: process.env.TEST_REDIS_URL,
      COUNTERFOIL_REDIS_PREFIX: gateway.prefix,
      COUNTERFOIL_LEASE_MS: '2000',
    };
    const second = spawn(process.execPath, ['cli/bin.js', 'serve', 'dispatch'], {
      env: {
        ...cleanEnvironment(),
        ...env,
        COUNTERFOIL_PORT: '0',
        COUNTERFOIL_VAULT_IDENTITY: keys.COUNTERFOIL_VAULT_IDENTITY,
      },
      stdio: 'ignore',
    });
    process.kill(pid, 'SIGSTOP');
    try {
      expect(await stepsOf(await calling)).toEqual(['POST succeeded', 'POST unknown']);
    } finally {
      process.kill(pid, 'SIGCONT');
      second.kill('SIGKILL');
    }
    answer();
    await eventually(async () =>
      expect(await stepsOf(await calling)).toEqual(['POST succeeded', 'POST succeeded', 'POST not_sent']),
    );
    expect(await receiptOf(await calling)).toMatchObject({ outcome: 'failed', errorCode: 'partly_done' });
    expect(sent()).toHaveLength(2);
  });

  it('kill -9 of dispatch ends as unknown, with its steps, and nothing is sent twice', async () => {
    vendorAnswers('/b', () => process.kill(gateway.pids.dispatch, 'SIGKILL'));
    const once = () => running(threeWrites, 'shop.write', {}, { 'idempotency-key': 'killed' });
    const answered = await once();
    expect(answered).toMatchObject({ receipt: { outcome: 'unknown' }, error: { retryable: false } });
    expect(answered.error.message).toContain(
      'Step 1 (POST, 200) took effect. Step 2 (POST) may have taken effect.',
    );
    expect((await receiptOf(answered)).steps).toMatchObject([
      { outcome: 'succeeded', vendorRequestId: 'vendor-request' },
      { outcome: 'unknown', sentAt: expect.any(String) },
    ]);
    expect((await once()).receipt).toEqual(answered.receipt);
    expect(sent()).toEqual(['POST /v1/a', 'POST /v1/b']);
  });
});

it('a ledger with steps verifies offline', async () => {
  const file = join(gateway.folder, '.counterfoil/ledger.jsonl');
  const { text } = await gateway.admin('GET', '/ledger/export');
  expect(text).toContain('\\"steps\\":[{');
  await writeFile(file, text);
  const { vkey } = (await gateway.admin('GET', '/ledger/key')).body;
  expect(await cli(['receipts', 'verify', file, '--key', vkey])).toMatchObject({ code: 0 });
});
