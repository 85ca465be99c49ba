import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { eventually, Gateway, Issuer, scratchFolder, testLink } from '#libs/testkit';
import { caseFiles } from './support/case-workspace.js';
import { caseRoutes, isSignedBy, startWorker } from './support/cases.js';
import { applyTo } from './support/sign-in.js';
import { dumpRedis, dumpSql } from './support/stores.js';

let gateway, worker, issuer, link, databaseUrl;
const keys = {};

beforeAll(async () => {
  [worker, issuer] = await Promise.all([startWorker(), Issuer.start({ accounts: {} })]);
  databaseUrl = `sqlite:${join(await scratchFolder(), 'cases.db')}`;
  gateway = await Gateway.start({
    files: caseFiles(worker.url, issuer.url),
    env: { DATABASE_URL: databaseUrl, COUNTERFOIL_LOG_LEVEL: 'debug' },
  });
  link = await testLink({ prefix: gateway.prefix });
  for (const agent of ['underwriter', 'clerk', 'auditor', 'signer', 'stranger'])
    keys[agent] = (await gateway.createKey(agent)).key;
});
afterAll(() => Promise.all([link?.close(), gateway?.stop(), worker.server.stop(), issuer.stop()]));
beforeEach(() => (worker.server.respond = worker.accept));

const post = (body, key = keys.underwriter, headers = {}) =>
  gateway.edge(key, 'POST', '/v1/cases', body, headers);
const detailOf = async (id) => (await gateway.admin('GET', `/cases/${id}`)).body;
const refusal = ({ status, body }) => [status, body.error?.message];
const endingOf = (id, binding) =>
  eventually(async () => {
    const { state, runs } = (await detailOf(id)).planItems.find((item) => item.binding === binding);
    expect(state).toBe('ended');
    return runs.at(-1);
  });

function held(id) {
  return {
    id,
    opener: caseRoutes(gateway, keys.underwriter, id),
    as: async (binding, index = 0) =>
      caseRoutes(gateway, (await worker.command(id, binding, index)).credential, id),
  };
}

async function open(definition, more = {}) {
  const opened = await post({ definition, ...more });
  expect([opened.status, opened.body]).toMatchObject([201, {}]);
  return held(opened.body.id);
}

describe('a case', () => {
  it('hands a worker a token that works until it completes, and tells the ledger without the context', async () => {
    const { id, as, opener } = await open('loan', {
      scope: { order: 'o1' },
      context: { ssn: 'private-123' },
    });
    const assess = await as('assess');
    const command = await worker.command(id, 'assess');
    expect(command).toMatchObject({ scope: { order: 'o1' }, gatewayUrl: gateway.url });
    expect(command.worker).toMatch(new RegExp(`^agent:worker-${id}-[0-9a-f-]{36}$`));
    expect((await assess('GET', '/context')).body).toEqual({ ssn: 'private-123' });
    expect((await gateway.edge(command.credential, 'GET', `/v1/cases/${id}/context`)).status).toBe(200);
    expect((await assess('PATCH', '/context', { risk: 'low' })).status).toBe(200);
    expect((await assess('POST', '/renew')).body.outcome).toBeUndefined();
    expect((await detailOf(id)).credentials).toMatchObject([{ id: command.id, grants: ['read', 'write'] }]);
    expect((await assess('POST', '/complete', { outcome: 'done' })).status).toBe(400);
    expect((await assess('POST', '/complete', { outcome: 'success' })).status).toBe(200);
    expect((await assess('GET', '/context')).status).toBe(401);
    expect((await opener('GET', '/context')).body).toEqual({ ssn: 'private-123', risk: 'low' });
    expect((await opener('POST', '/complete', { outcome: 'success' })).status).toBe(403);
    expect((await opener('POST', '/close')).body.state).toBe('closed');
    expect(refusal(await opener('PATCH', '/context', { late: 1 }))).toEqual([409, 'This case is closed.']);

    const { timeline, credentials } = await detailOf(id);
    expect(credentials).toEqual([]);
    expect(timeline.filter(({ intent }) => intent).map(({ type, by, intent }) => [type, by, intent])).toEqual(
      [
        ['read', command.worker, 'read-context'],
        ['context_written', command.worker, 'write-context'],
        ['read', 'agent:underwriter', 'read-context'],
        ['case_closed', 'agent:underwriter', 'admin'],
      ],
    );
    await eventually(async () => {
      const entries = (await gateway.entries()).filter(({ change }) => change?.caseId === id);
      const actions = entries.map(({ change }) => change.action).filter((each) => each !== 'binding_renewed');
      expect(actions).toEqual(['case_opened', 'binding_dispatched', 'binding_ended', 'case_closed']);
      expect(JSON.stringify(entries)).not.toMatch(/private-123|"o1"/);
    });
  });

  it('is opened by those whose groups may write, once for an idempotency key', async () => {
    const statuses = async (...bodies) =>
      Promise.all(bodies.map(async (each) => (await post(...each)).status));
    const body = { definition: 'empty', scope: { a: 1 } };
    const callers = ['clerk', 'auditor', 'signer', 'stranger'].map((agent) => [body, keys[agent]]);
    expect(await statuses(...callers, [{ definition: 'nothing' }], [body, 'cf_test_x'])).toEqual([
      201, 403, 403, 403, 404, 401,
    ]);
    const again = (sent) => post(sent, keys.clerk, { 'idempotency-key': 'one' });
    const [first, second] = await Promise.all([again(body), again(body)]);
    expect([second.status, second.body.id]).toEqual([201, first.body.id]);
    expect((await again({ ...body, scope: { a: 2 } })).body.error.code).toBe('idempotency_conflict');
  });

  it('knows a person who signed in by their groups', async () => {
    const tokenOf = (sub) => issuer.sign({ sub, aud: 'https://gateway.example', groups: ['Staff'] });
    const [ada, ben] = [await tokenOf('ada'), await tokenOf('ben')];
    expect((await post({ definition: 'levels' }, ben)).status).toBe(403);
    const { id, openedBy } = (await post({ definition: 'levels' }, ada)).body;
    expect(openedBy).toBe('oidc:ada');
    const asBen = caseRoutes(gateway, ben, id);
    expect([(await asBen('GET', '/context')).status, (await asBen('PATCH', '/context', {})).status]).toEqual([
      200, 403,
    ]);
    expect((await (await held(id).as('reader'))('GET', '/context')).status).toBe(200);
    expect((await caseRoutes(gateway, ada, id)('POST', '/close')).status).toBe(200);
  });

  it('checks the same grants for workers and agents on each route', async () => {
    const { id, as } = await open('levels');
    const routes = [
      ['GET', '/context', undefined],
      ['GET', '/events', undefined],
      ['GET', '/plan-items', undefined],
      ['PATCH', '/context', { a: 1 }],
      ['POST', '/signals', { name: 'noted' }],
      ['POST', '/sub-cases', { definition: 'empty' }],
      ['POST', '/work-items/9/claim', undefined],
      ['POST', '/bindings/none/start', undefined],
    ];
    const expected = [
      ['reader', 'auditor', [200, 200, 200, 403, 403, 403, 403, 403]],
      ['writer', 'clerk', [200, 200, 200, 200, 200, 201, 403, 403]],
      ['claimer', 'signer', [403, 403, 403, 403, 403, 403, 404, 403]],
      ['boss', 'underwriter', [200, 200, 200, 200, 200, 201, 403, 404]],
    ];
    for (const [binding, agent, statuses] of expected) {
      for (const ask of [await as(binding), caseRoutes(gateway, keys[agent], id)])
        expect(await Promise.all(routes.map(async (route) => (await ask(...route)).status))).toEqual(
          statuses,
        );
    }
    const { timeline } = await detailOf(id);
    expect([...new Set(timeline.flatMap(({ intent }) => intent ?? []))].sort()).toEqual([
      ...[
        'read-context',
        'read-event-log',
        'read-plan-items',
        'signal-case',
        'spawn-sub-case',
        'write-context',
      ],
    ]);
  });

  it('keeps a worker to its own case and workspace', async () => {
    const [own, other] = [await open('loan'), await open('empty')];
    const { credential } = await worker.command(own.id, 'assess');
    const statusAt = async (path, token = credential) =>
      (await gateway.edge(undefined, 'GET', `${path}/context`, undefined, { 'x-worker-credential': token }))
        .status;
    expect(await statusAt(`/v1/cases/${other.id}`)).toBe(403);
    expect(await statusAt('/v1/cases/no-such-case')).toBe(403);
    expect(await statusAt(`/workspaces/rival/v1/cases/${own.id}`)).toBe(403);
    expect(await statusAt(`/v1/cases/${own.id}`, `cf_work_${'0'.repeat(64)}`)).toBe(401);
    expect(await statusAt(`/v1/cases/${own.id}`, keys.underwriter)).toBe(401);
    expect((await post({ definition: 'empty' }, credential)).status).toBe(403);

    const files = caseFiles(worker.url, issuer.url);
    await applyTo(
      gateway,
      { ...files, 'workspace.yaml': files['workspace.yaml'].replace('acme', 'rival') },
      'rival',
    );
    const { key } = (await gateway.admin('POST', '/../rival/keys', { agent: 'underwriter' })).body;
    expect((await caseRoutes(gateway, key, own.id)('GET', '/context')).status).toBe(404);
    expect((await gateway.admin('GET', `/../rival/cases/${own.id}`)).status).toBe(404);
  });

  it('merges patches, keeps digits, and bounds the context', async () => {
    const { body } = await post(
      '{"definition":"empty","scope":{"n":9007199254740993},"context":{"a":{"x":1.50,"y":2}}}',
    );
    const { opener } = held(body.id);
    const patch = (text, headers) => opener('PATCH', '/context', text, headers);
    const patched = await patch(
      '{"a":{"y":null},"big":4611686018427387905,"scope":{"n":1},"nul":"\\u0000"}',
      {
        'content-type': 'application/merge-patch+json',
      },
    );
    expect(patched.text).toBe('{"a":{"x":1.50},"big":4611686018427387905,"scope":{"n":1},"nul":"\\u0000"}');
    expect((await opener('GET', '')).text).toContain('"scope":{"n":9007199254740993}');
    expect((await patch({ b: 1 }, { 'if-match': patched.headers.get('etag') })).status).toBe(200);
    expect((await patch({ b: 2 }, { 'if-match': patched.headers.get('etag') })).status).toBe(412);
    expect(refusal(await patch('[1]'))).toEqual([400, 'expected a JSON object.']);
    expect(refusal(await patch(`${'{"a":'.repeat(33)}1${'}'.repeat(33)}`))).toEqual([
      400,
      expect.stringContaining('32 levels'),
    ]);
    expect((await patch({ one: 'x'.repeat(200_000) })).status).toBe(200);
    expect(refusal(await patch({ two: 'x'.repeat(200_000) }))).toEqual([
      413,
      expect.stringContaining('256 KiB'),
    ]);
    expect((await post({ definition: 'empty', scope: { a: 'x'.repeat(5000) } })).status).toBe(413);
  });

  it('starts a binding on its signal or by request, and once at a time', async () => {
    const { id, as, opener } = await open('levels');
    const signal = async () =>
      (await (await as('writer'))('POST', '/signals', { name: 'scored', data: { n: 7 } })).body;
    expect((await opener('GET', '/plan-items')).body.planItems[4]).toMatchObject({ state: 'waiting' });
    expect([await signal(), await signal()]).toEqual([{ started: ['later'] }, { started: [] }]);
    expect((await opener('POST', '/bindings/later/start')).status).toBe(409);
    const first = await as('later');
    expect((await first('GET', '/events')).body.events).toContainEqual(
      expect.objectContaining({ data: { n: 7 } }),
    );
    await first('POST', '/complete', { outcome: 'decline', reason: 'Busy.' });
    const { id: runId } = (await opener('POST', '/bindings/later/start')).body;
    const { credential } = await eventually(
      () => worker.deliveries(id, 'later').find(({ command }) => command.id === runId).command,
    );
    expect((await caseRoutes(gateway, credential, id)('GET', '/context')).status).toBe(200);
    expect((await first('GET', '/context')).status).toBe(401);
    expect((await opener('GET', '/events?after=1&limit=2')).body).toMatchObject({
      events: [{ sequence: 2 }, { sequence: 3 }],
      nextAfter: 3,
    });
  });

  it('gives a work item to one claimant, for as long as its binding lasts', async () => {
    const { id, as, opener } = await open('levels');
    const [claimer, signer] = [await as('claimer'), caseRoutes(gateway, keys.signer, id)];
    const added = await opener('POST', '/work-items', { title: 'Sign', data: { page: 3 } });
    expect([added.status, added.body]).toEqual([
      201,
      { id: 1, title: 'Sign', state: 'open', data: { page: 3 } },
    ]);
    expect((await claimer('POST', '/work-items/1/claim')).body.state).toBe('claimed');
    for (const verb of ['claim', 'release', 'complete'])
      expect((await signer('POST', `/work-items/1/${verb}`)).status).toBe(409);
    await claimer('POST', '/complete', { outcome: 'failure' });
    for (const verb of ['claim', 'release', 'claim'])
      expect((await signer('POST', `/work-items/1/${verb}`)).status).toBe(200);
    await signer('POST', '/work-items/1/complete', { result: 'signed' });
    expect((await signer('GET', '/work-items')).body.workItems).toEqual([
      { ...added.body, state: 'done', claimedBy: 'agent:signer', result: 'signed' },
    ]);
  });

  it("passes its scope down to a worker's sub-cases, and sweeps them when it is cancelled", async () => {
    const top = await open('nested', { scope: { order: 'o1' } });
    const spawner = await top.as('spawner');
    const spawn = (body) => spawner('POST', '/sub-cases', body);
    expect(refusal(await spawn({ definition: 'nested', scope: { order: 'o2' } }))).toEqual([
      400,
      expect.stringContaining('scope of its parent'),
    ]);
    expect(refusal(await spawn({ definition: 'loan' }))).toEqual([
      403,
      expect.stringContaining('bureau.getReport'),
    ]);
    const child = (await spawn({ definition: 'nested' })).body;
    expect(child).toMatchObject({ scope: { order: 'o1' }, parentId: top.id, openedBy: 'agent:underwriter' });
    const below = await held(child.id).as('spawner');
    const grandchild = held((await below('POST', '/sub-cases', { definition: 'nested' })).body.id);
    const lowest = await grandchild.as('spawner');
    expect((await spawner('GET', '/sub-cases')).body.subCases).toEqual([child]);

    expect((await gateway.admin('POST', `/cases/${top.id}/cancel`, { reason: 'Withdrawn.' })).status).toBe(
      200,
    );
    for (const ask of [spawner, below, lowest]) expect((await ask('GET', '/context')).status).toBe(401);
    expect(await detailOf(grandchild.id)).toMatchObject({
      state: 'cancelled',
      planItems: [{ outcome: 'cancelled' }],
    });
    const page = (more = '') =>
      gateway.admin('GET', `/cases?state=cancelled&definition=nested&limit=2${more}`);
    const { cases, nextBefore } = (await page()).body;
    const all = [...cases, ...(await page(`&before=${nextBefore}`)).body.cases];
    expect(all.map(({ id }) => id)).toEqual([grandchild.id, child.id, top.id]);
  });

  it('keeps the definition that it opened with, while "up" applies a changed file', async () => {
    const file = join(gateway.folder, 'cases/added.yaml');
    const text = (await readFile(join(gateway.folder, 'cases/levels.yaml'), 'utf8')).replace(
      'levels',
      'added',
    );
    await writeFile(file, text);
    const { opener } = await eventually(() => open('added'));
    await writeFile(file, 'name: added\nauthorization: { admin: [intake] }\n');
    await eventually(async () => expect((await post({ definition: 'added' })).status).toBe(403));
    expect((await opener('POST', '/signals', { name: 'scored' })).body).toEqual({ started: ['later'] });
  });
});

describe('a worker', () => {
  it('that is a service account keeps what its other binding needs, and no more', async () => {
    const [one, two] = [await open('shared'), await open('shared')];
    const [writer, reader] = [await one.as('writer'), await one.as('reader')];
    expect((await worker.command(two.id, 'reader')).worker).toBe('agent:bot');
    await writer('POST', '/complete', { outcome: 'success' });
    expect((await writer('GET', '/context')).status).toBe(401);
    expect((await reader('GET', '/context')).status).toBe(200);
    expect((await reader('PATCH', '/context', { a: 1 })).status).toBe(403);
    expect((await (await two.as('writer'))('PATCH', '/context', { a: 1 })).status).toBe(200);
  });

  it('that is a module gets only its projection, and only what is admitted is kept', async () => {
    const context = { applicant: { income: 50, ssn: '123' }, other: 1 };
    const { id, opener } = await open('internal', { context });
    expect(await endingOf(id, 'precheck')).toMatchObject({ outcome: 'success', worker: 'module:precheck' });
    const kept = { ...context, sawInput: { applicant: { income: 50 } }, sawSettings: [] };
    const failures = {
      throws: /no luck/,
      spins: /ran for more|deadline/,
      misfit: /score/,
      absent: /no absent\.mjs/,
    };
    for (const name of Object.keys(failures)) await opener('POST', `/bindings/${name}/start`);
    for (const [name, cause] of Object.entries(failures))
      expect((await endingOf(id, name)).reason).toMatch(cause);
    expect((await opener('GET', '/context')).body).toEqual(kept);
  });

  it('with schemas is handed its input, and must give an output that fits', async () => {
    const { id, as, opener } = await open('typed', { context: { amount: 5, ssn: '123' } });
    const score = await as('score');
    expect((await worker.command(id, 'score')).input).toEqual({ amount: 5 });
    expect(refusal(await score('POST', '/complete', { outcome: 'success' }))).toEqual([
      400,
      expect.stringContaining('score'),
    ]);
    await score('POST', '/complete', { outcome: 'success', output: { score: 7, amount: 0 } });
    expect((await opener('GET', '/context')).body).toEqual({ amount: 5, ssn: '123', score: 7 });
    const lacking = await open('typed');
    expect(await endingOf(lacking.id, 'score')).toMatchObject({
      outcome: 'failure',
      reason: expect.stringContaining('amount'),
    });
  });

  it('loses its token at the deadline', async () => {
    const { id } = await open('brief');
    expect(await endingOf(id, 'hurry')).toMatchObject({ outcome: 'expiry', reason: 'its deadline passed' });
    // On a slow machine the deadline may come before the COMMAND.
    for (const { command } of worker.deliveries(id, 'hurry'))
      expect((await caseRoutes(gateway, command.credential, id)('POST', '/renew')).status).toBe(401);
  });
});

describe('a COMMAND', () => {
  it('is signed, is tried again, and rests nowhere in the clear', async () => {
    worker.server.respond = ({ body }, response) => response.writeHead(503).end(body);
    const { id, as } = await open('loan');
    const { credential } = await worker.command(id, 'assess', 1);
    const stored = JSON.stringify([await dumpRedis(link, gateway.prefix), await dumpSql(databaseUrl)]);
    expect(stored).toContain('ciphertext');
    expect(stored + gateway.logs).not.toContain(credential.slice(-64));
    worker.server.respond = worker.accept;
    await eventually(async () => expect((await detailOf(id)).timeline.at(-1).type).toBe('command_delivered'));
    expect((await (await as('assess'))('GET', '/context')).status).toBe(200);

    const keyOf = async (name) => (await gateway.edge(undefined, 'GET', `/v1/command-keys/${name}`)).body;
    const [ours, theirs] = [await keyOf('acme'), await keyOf('rival')];
    const sent = worker.deliveries(id, 'assess');
    expect(new Set(sent.map(({ headers, body }) => headers['webhook-id'] + body)).size).toBe(1);
    for (const each of sent)
      expect([isSignedBy(ours, each), isSignedBy(theirs, each)]).toEqual([true, false]);
    expect(Buffer.from(ours.publicKey.replace('whpk_', ''), 'base64').toString('base64url')).toBe(ours.jwk.x);
  });

  it('that is turned away for good ends its binding', async () => {
    worker.server.respond = (_request, response) => response.writeHead(410).end();
    const { id, as } = await open('loan');
    expect(await endingOf(id, 'assess')).toMatchObject({
      outcome: 'undeliverable',
      reason: 'the worker answered 410',
    });
    expect((await (await as('assess'))('GET', '/context')).status).toBe(401);
  });

  it('goes to a private address only with allow_private', async () => {
    const { id } = await open('guarded');
    expect(await endingOf(id, 'reach')).toMatchObject({
      outcome: 'undeliverable',
      reason: expect.stringContaining('allow_private'),
    });
    expect(worker.deliveries(id, 'reach')).toEqual([]);
  });
});
