import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { eventually, everythingCommand, runCli, startBridge } from '#libs/testkit';

const TOKEN = 'CANARY-bridge-token-7';
const MOCK = [process.execPath, 'test/support/stdio-server.js'];
let everything, mock;

beforeAll(async () => {
  const env = {
    COUNTERFOIL_BRIDGE_TOKEN: TOKEN,
    WIKI_TOKEN: TOKEN,
    COUNTERFOIL_ADMIN_TOKEN: 'admin',
    OWN_SETTING: 'kept',
  };
  [everything, mock] = await Promise.all([startBridge(everythingCommand()), startBridge(MOCK, env)]);
});
afterAll(() => Promise.all([everything?.stop(), mock?.stop()]));

function post(message, headers = {}, { url, token } = mock) {
  const body = typeof message === 'string' ? message : JSON.stringify({ jsonrpc: '2.0', ...message });
  return fetch(url, { method: 'POST', body, headers: { authorization: `Bearer ${token}`, ...headers } });
}
const calling = (name, more = {}) => ({ id: 1, method: 'tools/call', params: { name, ...more } });
const call = async (name) => (await post(calling(name))).json();

it('serves the reference server to many clients at once, each with its own answers and progress', async () => {
  const requestInit = { headers: { authorization: `Bearer ${everything.token}` } };
  const work = async (steps) => {
    const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode: 'auto' } });
    await client.connect(new StreamableHTTPClientTransport(new URL(everything.url), { requestInit }));
    const totals = new Set();
    const { content } = await client.callTool(
      { name: 'trigger-long-running-operation', arguments: { duration: 0.4, steps } },
      { onprogress: ({ total }) => totals.add(total) },
    );
    await client.close();
    return [/Steps: (\d)/.exec(content[0].text)[1], ...totals];
  };
  expect(await Promise.all([2, 3, 4].map(work))).toEqual([
    ['2', 2],
    ['3', 3],
    ['4', 4],
  ]);
});

it.each([
  ['no token', { authorization: '' }, 401],
  ['another token', { authorization: `Bearer ${TOKEN}x` }, 401],
  ['a web page', { origin: 'https://page.example' }, 403],
])('refuses %s', async (_, headers, status) => {
  expect((await post(calling('die'), headers)).status).toBe(status);
});

it('listens on loopback, and refuses what is not one message', async () => {
  expect(new URL(mock.url).hostname).toBe('127.0.0.1');
  const statuses = [
    (await post('[]')).status,
    (await post('{')).status,
    (await post(' '.repeat(9 * 2 ** 20))).status,
  ];
  expect(statuses).toEqual([400, 400, 413]);
});

it("keeps every digit, and the client's id", async () => {
  const params = '"params":{"name":"echo","arguments":{"ledger":4611686018427387905,"text":"a\\nb"}}';
  const answer = await (
    await post(`{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call",${params}}`)
  ).text();
  expect(answer).toContain(params);
  expect(answer).toContain('"id":9007199254740993');
});

it("gives the server its own settings, and neither the token nor the gateway's", async () => {
  const { env } = (await call('state')).result;
  expect(env.OWN_SETTING).toBe('kept');
  expect(JSON.stringify(env)).not.toMatch(/CANARY|"COUNTERFOIL_/);
  expect(mock.logs()).not.toContain(TOKEN);
});

it('cancels only the request of the session that asks', async () => {
  const inSession = (id) => ({ 'mcp-session-id': id });
  const hang = calling('hang', { _meta: { progressToken: 'p' } });
  const [mine, theirs] = [await post(hang, inSession('mine')), await post(hang, inSession('theirs'))];
  const cancel = (session) =>
    post({ method: 'notifications/cancelled', params: { requestId: 1 } }, inSession(session));
  await cancel('mine');
  expect(await mine.text()).toMatch(/"progressToken":"p"[^]*was cancelled/);
  expect((await call('state')).result.cancelled).toHaveLength(1);
  await cancel('theirs');
  await theirs.text();
  expect(new Set((await call('state')).result.cancelled).size).toBe(2);
});

it('fails the request whose answer is too long, and goes on', async () => {
  expect((await call('flood')).error.message).toBe("The server's answer is larger than 8 MiB.");
  expect((await call('echo')).result).toBeDefined();
});

it('starts the server again when it dies, and does not repeat what it was doing', async () => {
  const { pid } = (await call('state')).result;
  expect((await call('die')).error).toEqual({ code: -32603, message: 'The server ended with code 3.' });
  expect((await call('state')).result.pid).not.toBe(pid);
  expect(mock.logs().match(/Starting it again/g)).toHaveLength(1);
});

it('speaks for a server of the modern era, and ends it on stopping', async () => {
  const modern = await startBridge([...MOCK, 'modern']);
  const answer = await post(calling('state'), {}, modern)
    .then((response) => response.json())
    .finally(() => modern.stop());
  expect(answer.result.pid).toBeGreaterThan(0);
  await eventually(() => expect(() => process.kill(answer.result.pid, 0)).toThrow('ESRCH'));
});

it.each([
  [{ COUNTERFOIL_VAULT_IDENTITY: 'AGE-SECRET-KEY-1' }, MOCK, 'COUNTERFOIL_VAULT_IDENTITY is set'],
  [{ COUNTERFOIL_VAULT_KMS_KEY: 'alias/vault' }, MOCK, 'COUNTERFOIL_VAULT_KMS_KEY is set'],
  [{ COUNTERFOIL_BRIDGE_TOKEN: 'short' }, MOCK, 'at least 16'],
  [{}, ['./no-such-program'], 'could not be started'],
  [{}, [process.execPath, '-e', 'process.exit(4)'], 'ended with code 4, and never answered'],
])('does not start with %j and %j', async (env, command, cause) => {
  const ran = await runCli(['bridge', '--port', '0', '--', ...command], { env });
  expect(ran).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
});
