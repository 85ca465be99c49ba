import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { parse, stringify } from 'yaml';
import { databases, eventually, Fleet, Issuer, runCli, testLink, Vendor, writeFiles } from '#libs/testkit';
import { readSources } from '#libs/workspace';
import { hold, newRefund } from './support/approvals.js';
import { CONSOLE_CLIENT_ID, consoleClient, Tab } from './support/console-session.js';
import { CLIENT_SECRET, loginAt } from './support/oauth.js';
import { startOverview } from './support/overview.js';
import { accounts, adminResourceOf } from './support/sign-in.js';

const VERIFIER = 'dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk';
const CHALLENGE = 'E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM';
const ajv = addFormats(new Ajv2020({ strict: false, allErrors: true }));
const answered = new Set();
let scene, gateway, issuer, files, document, operations, admin, people;

/** The document lets an answer gain fields. Here each field must be in it. */
function closed(schema) {
  if (typeof schema !== 'object' || schema === null) return schema;
  if (Array.isArray(schema)) return schema.map(closed);
  const copy = Object.fromEntries(Object.entries(schema).map(([name, value]) => [name, closed(value)]));
  return schema.type === 'object' ? { additionalProperties: false, ...copy } : copy;
}

function expectValid(what, schema, value) {
  const validate = ajv.compile(closed(schema));
  expect([what, validate(value) ? [] : validate.errors]).toEqual([what, []]);
}

/** Sends an operation as the document describes it, and holds the request and the answer to that. */
async function send(id, { body, ...given } = {}, caller = admin) {
  const { method, path, parameters, requestBody, responses } = operations.find(
    (each) => each.operationId === id,
  );
  const values = { ...(path.includes('{ws}') && { ws: 'acme' }), ...given };
  const properties = Object.fromEntries(parameters.map(({ name, schema }) => [name, schema]));
  const required = parameters.filter((each) => each.required).map(({ name }) => name);
  expectValid(`${id}'s parameters`, { type: 'object', properties, required }, values);
  expectValid(
    `${id}'s body`,
    requestBody?.content['application/json'].schema ?? { type: 'null' },
    body ?? null,
  );

  const query = new URLSearchParams(Object.entries(values).filter(([name]) => !path.includes(`{${name}}`)));
  const answer = await caller.request(
    method,
    `${path.replace(/\{(\w+)\}/g, (_, name) => values[name])}?${query}`,
    body,
  );
  const [status] = Object.keys(responses);
  expect([id, answer.status, answer.text]).toEqual([id, Number(status), expect.any(String)]);
  const [[mediaType, { schema }]] = Object.entries(
    responses[status].content ?? { '': { schema: { const: '' } } },
  );
  expect([id, answer.headers.get('content-type')?.split(';')[0] ?? '']).toEqual([id, mediaType]);
  expectValid(`${id}'s answer`, schema, answer.body ?? answer.text);
  answered.add(id);
  return answer.body;
}

beforeAll(async () => {
  const signingKeys = [1, 2].map(() => randomBytes(32).toString('base64')).join();
  [scene, issuer] = await Promise.all([
    startOverview({ COUNTERFOIL_SIGNING_KEY: signingKeys }),
    Issuer.start({ accounts: accounts(), clients: [consoleClient()] }),
  ]);
  ({ gateway } = scene);
  const file = parse(scene.files['workspace.yaml']);
  file.connections.crm = { ...file.connections.mail, auth: loginAt(issuer) };
  file.sign_in = {
    issuer: issuer.url,
    audience: gateway.url,
    allow_private: true,
    client_id: CONSOLE_CLIENT_ID,
    admin: {
      audience: adminResourceOf(gateway),
      admins: ['Platform'],
      auditors: ['Audit'],
      approvers: { finance: ['Finance Team'] },
    },
  };
  files = { ...(await readSources(gateway.folder)), 'workspace.yaml': stringify(file) };
  expect((await gateway.admin('PUT', '', { files })).text).toContain('"changed":true');

  admin = Object.assign(new Tab(gateway.adminUrl), { bearer: gateway.adminToken });
  people = {};
  for (const [role, account] of Object.entries({ admin: 'root', approver: 'cy', auditor: 'audit' }))
    await (people[role] = new Tab(gateway.adminUrl)).signIn(issuer, account);
  document = (await new Tab(gateway.adminUrl).send('GET', '/openapi.json')).body;
  const validator = new Validator();
  await validator.validate(structuredClone(document));
  operations = Object.entries(validator.resolveRefs().paths).flatMap(([path, item]) =>
    Object.entries(item).map(([method, operation]) => ({ ...operation, method: method.toUpperCase(), path })),
  );
});
afterAll(() => Promise.all([scene?.stop(), issuer?.stop()]));

test('it is valid OpenAPI 3.1, and our own importer makes a tool of each operation', async () => {
  expect(await new Validator().validate(structuredClone(document))).toEqual({ valid: true });
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  await writeFiles(gateway.folder, { '.counterfoil/admin.json': JSON.stringify(document) });
  const { stdout } = await runCli(['openapi-tools', `${gateway.folder}/.counterfoil/admin.json`, '--json']);
  expect(JSON.parse(stdout)).toMatchObject({ skipped: [], tools: { length: operations.length } });
});

test('it has every route that control registers, and no other', async () => {
  const fleet = await Fleet.empty({ DATABASE_URL: await databases[0].create() });
  await fleet
    .add('control', { NODE_OPTIONS: `--require "${resolve('test/support/print-routes.cjs')}"` })
    .finally(() => fleet.stop());
  const registered = [...fleet.logs.matchAll(/^route (?!HEAD)(\S+) (\S+)$/gm)]
    .filter(([, , url]) => !/^\/($|console|internal\/|healthz$|readyz$|metrics$)/.test(url))
    .map(([, method, url]) => `${method} ${url.replace(/:(\w+)/g, '{$1}')}`);
  expect(operations.map(({ method, path }) => `${method} ${path}`).sort()).toEqual(registered.sort());
});

test('each operation lets in the roles that it names, and refuses the rest as it says', async () => {
  for (const { method, path, operationId, responses, 'x-roles': roles } of operations.filter(
    (each) => each['x-roles'],
  )) {
    const admitted = [];
    for (const [role, tab] of Object.entries({ ...people, stranger: new Tab(gateway.adminUrl) })) {
      const { status, body } = await tab.request(
        method,
        path.replace('{ws}', 'acme').replace(/\{\w+\}/g, 'none'),
      );
      if (status >= 400) expectValid(operationId, responses.default.content['application/json'].schema, body);
      if (status !== 401 && status !== 403) admitted.push(role);
    }
    expect([operationId, admitted]).toEqual([operationId, roles]);
  }
});

describe('real answers fit it', () => {
  test('for the installation', async () => {
    const link = await testLink({ prefix: gateway.prefix });
    await link.run((redis) => redis.xadd(link.keys.stream(0, 'usage'), '*', 'm', '{"workspace":"acme"}'));
    link.close();
    await eventually(async () => expect((await send('listDeadLetters', { limit: 5 })).total).toBe(1));
    const [{ id }] = (await send('listDeadLetters')).deadLetters;
    await send('runDoctor');
    await send('getDeadLetter', { id });
    await send('dropDeadLetter', { id });
  });

  test('for workspaces, agents, keys and secrets', async () => {
    await send('listWorkspaces');
    await send('setSecret', { name: 'SPARE', body: { value: 'a spare secret' } });
    const changed = {
      ...files,
      'policies/more.cedar': 'forbid (principal == Agent::"research", action, resource);',
    };
    expect((await send('plan', { body: { files: changed } })).differences).not.toEqual([]);
    const { version } = await send('apply', { body: { files: changed, revision: 'v2' } });
    await eventually(() => send('getVersion', { version: String(version) }));
    await send('listPolicies', { version: String(version) });
    const { id } = await send('createKey', { body: { agent: 'research', expiresAfter: '1h' } });
    await send('getKeyBudget', { id });
    await send('revokeKey', { id });
    for (const each of ['getGateway', 'listKeys', 'listSecrets', 'rewrap']) await send(each);
    await send('listAgents', { limit: 1 });
    await send('getAgent', { agent: 'support' });
    await send('deleteSecret', { name: 'SPARE' });
    await send('prune');
  });

  test('for approvals, receipts and the ledger', async () => {
    const [approved, rejected] = [await hold(gateway, scene.key), await hold(gateway, scene.key)];
    await send('approve', { id: approved.id, body: { reason: 'Fine.' } }, people.approver);
    await send('reject', { id: rejected.id, body: {} }, people.approver);
    const { id } = (await approved.again()).receipt;
    await send('getApproval', { id: approved.id });
    await send('listApprovals', { agent: 'support', limit: 2 });

    scene.vendor.respond = (_, response) => response.destroy();
    const lost = (await gateway.call(scene.key, 'shop.createRefund', newRefund(1))).body.receipt;
    scene.vendor.respond = Vendor.echo;
    const found = await send('listReceipts', {
      q: 'REFUND',
      attention: 'true',
      from: '2020-01-01',
      limit: 1,
    });
    expect(found.receipts).toMatchObject([{ id: lost.id }]);
    await send('resolveReceipt', { id: lost.id, body: { outcome: 'failed', reason: 'Not at the vendor.' } });
    await gateway.call(scene.key, 'wiki.history');
    for (const each of ['getReceipt', 'getArguments']) await send(each, { id });
    await send('downloadBundle', { receiptId: id });
    await send('eraseReceipt', { id, body: {} });
    await send('rotateLedgerKey', { body: {} });
    await send('proveInclusion', { position: 1 });
    await send('proveConsistency', { from: 1 });
    for (const each of ['listReceipts', 'downloadReceipts', 'getLedgerKey', 'getCheckpoint', 'exportLedger'])
      await send(each);
  });

  test('for cases and spend', async () => {
    const { id } = await scene.openCase();
    await send('getCase', { id });
    await send('listCaseEvents', { id, limit: 1 });
    await send('cancelCase', { id, body: { reason: 'Done.' } });
    await send('getCase', { id });
    await send('listCases', { limit: 1 });
    await send('listUsage', { case: id });
    await eventually(async () => expect((await send('getSpend')).items).not.toEqual([]));
    await send('getWorkspaceBudget');
    await send('getAgentBudget', { agent: 'support' });
  });

  test('for connections and their logins', async () => {
    scene.drift();
    for (const each of ['introspect', 'checkDrift', 'getDrift', 'disconnect', 'getConnection', 'reconnect'])
      await send(each, { connection: 'wiki' });
    await send('listTools', { access: 'destructive', limit: 1 });
    await send('getTool', { tool: 'shop.createRefund' });
    await send('explainCall', {
      body: { agent: 'support', tool: 'shop.createRefund', arguments: newRefund() },
    });

    const crm = { connection: 'crm' };
    await send('setSecret', { name: 'CLIENT_SECRET', body: { value: CLIENT_SECRET } });
    const { authorizationUrl, clientId } = await send('getLoginTerms', crm);
    const redirectUri = 'http://127.0.0.1/callback';
    const asked = new URLSearchParams({
      client_id: clientId,
      redirect_uri: redirectUri,
      response_type: 'code',
      scope: 'read',
      code_challenge: CHALLENGE,
      code_challenge_method: 'S256',
    });
    const code = (
      await issuer.browse(`${authorizationUrl}?${asked}`, 'ada', redirectUri)
    ).url.searchParams.get('code');
    await send('logIn', { ...crm, body: { code, codeVerifier: VERIFIER, redirectUri } });
    for (const each of ['listLogins', 'listConnections', 'listDrift']) await send(each);
    await send('logOut', crm);
  });

  test('for people and sessions', async () => {
    const [tab, name] = [new Tab(gateway.adminUrl), 'finance-lead'];
    for (const each of ['getDocument', 'getResourceMetadata', 'getSignIn']) await send(each, {}, tab);
    const { url } = await send('beginSignIn', { body: { workspace: 'acme' } }, tab);
    const callback = await tab.visit(issuer, 'ada', new URL(url));
    tab.csrfToken = (await send('openSession', { body: { callback } }, tab)).csrfToken;
    for (const each of ['getSession', 'getCaller', 'endSession']) await send(each, {}, tab);
    await send('createConsoleLink', { body: { person: name } });
    await send('revokePersonalToken', { name, id: (await send('createPersonalToken', { name })).id });
    await send('listPersonalTokens', { name });
    await send('listPeople');
  });

  test('and no operation was left out above', () => {
    expect(operations.map(({ operationId }) => operationId).filter((id) => !answered.has(id))).toEqual([]);
  });
});
