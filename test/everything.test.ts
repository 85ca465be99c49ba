import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { eventually, everythingCommand, Gateway, scratchFolder, startBridge } from '#libs/testkit';
import { OFFICIAL_CLIENTS } from './support/mcp-clients.js';

const SLOW = 'trigger-long-running-operation';
let folder, bridge, gateway, key, direct;

/** What the bridge has written to the server. */
async function heardByServer(method) {
  const lines = (await readFile(join(folder, 'heard'), 'utf8')).split('\n').slice(0, -1);
  return lines.map((line) => JSON.parse(line)).filter((message) => message.method === method);
}

beforeAll(async () => {
  folder = await scratchFolder();
  const [command, ...args] = everythingCommand();
  // A second copy of the server, with no gateway before it, says what the answers should be.
  direct = new Client({ name: 'test', version: '1' });
  [bridge] = await Promise.all([
    startBridge(['sh', '-c', 'tee "$0" | "$@"', join(folder, 'heard'), command, ...args]),
    direct.connect(new StdioClientTransport({ command, args, stderr: 'ignore' })),
  ]);
  const all = {
    target: 'mcp_remote',
    url: bridge.url,
    allow_private: true,
    auth: { scheme: 'bearer', secret: 'BRIDGE_TOKEN' },
  };
  const workspace = {
    version: 1,
    workspace: 'acme',
    env: 'test',
    connections: { all },
    agents: { tester: { tools: ['all.*'] }, seeker: { tools: ['all.*'], discovery: 'progressive' } },
  };
  gateway = await Gateway.start({
    files: {
      'workspace.yaml': JSON.stringify(workspace),
      'policies/all.cedar': 'permit (principal, action in Action::"call_tool", resource);',
    },
    env: { BRIDGE_TOKEN: bridge.token },
  });
  ({ key } = await gateway.createKey('tester'));
}, 120_000);

afterAll(async () => {
  await Promise.all([gateway?.stop(), direct?.close(), bridge?.stop()]);
  await rm(folder, { recursive: true });
});

describe.each(OFFICIAL_CLIENTS)('$label', ({ connect }) => {
  let client, call, faults, tools;
  beforeAll(async () => {
    ({ client, call, faults } = await connect(gateway.url, key));
    // From here on the client holds results to their output schemas.
    ({ tools } = await client.listTools());
  });
  afterEach(() => expect(faults).toEqual([]));
  afterAll(() => client.close());

  it("lists the server's tools as it does, but as destructive until they are reviewed", async () => {
    // The gateway offers no tasks.
    const own = (await direct.listTools()).tools.filter(
      ({ execution }) => execution?.taskSupport !== 'required',
    );
    expect(own.length).toBeGreaterThan(10);
    for (const { name, title, description, inputSchema, outputSchema, annotations } of own) {
      expect(tools.find((tool) => tool.name === `all__${name}`)).toEqual({
        title,
        description,
        inputSchema,
        outputSchema,
        name: `all__${name}`,
        annotations: { ...annotations, readOnlyHint: false, destructiveHint: true, idempotentHint: false },
        _meta: { 'counterfoil/id': `all.${name}` },
      });
    }
  });

  it.each([
    ['echo', { message: 'żółw\n😀' }, { content: [{ type: 'text' }] }],
    [
      'get-annotated-message',
      { messageType: 'error', includeImage: true },
      { content: [{ annotations: { priority: 1 } }, { type: 'image' }] },
    ],
    ['get-resource-links', { count: 1 }, { content: [{ type: 'text' }, { type: 'resource_link' }] }],
    ['get-structured-content', { location: 'Chicago' }, { structuredContent: { humidity: 82 } }],
    ['get-resource-reference', { resourceId: -1 }, { isError: true }],
  ])('gets from %s what it would get directly', async (name, args, expected) => {
    const { _meta, ...result } = await call(`all__${name}`, args);
    expect(result).toEqual({ isError: false, ...(await direct.callTool({ name, arguments: args })) });
    expect(result).toMatchObject(expected);
    expect(_meta['counterfoil/receipt']).toMatchObject({
      outcome: expected.isError ? 'failed' : 'succeeded',
      verification: 'unverified',
      trust: 'untrusted',
    });
  });

  // These hold the time of day, so two copies would differ.
  it.each([
    ['Text', ({ text }) => text],
    ['Blob', ({ blob }) => Buffer.from(blob, 'base64').toString()],
  ])('gets an embedded %s resource', async (resourceType, read) => {
    const { content } = await call('all__get-resource-reference', { resourceType, resourceId: 3 });
    expect(content.map(({ type }) => type)).toEqual(['text', 'resource', 'text']);
    expect(read(content[1].resource)).toMatch(/^Resource 3: /);
  });

  it('hears each step of progress before the result', async () => {
    const heard = [];
    const { content } = await call(
      `all__${SLOW}`,
      { duration: 0.2, steps: 4 },
      { onprogress: (step) => heard.push(step) },
    );
    expect(heard).toEqual([1, 2, 3, 4].map((progress) => ({ progress, total: 4 })));
    expect(content[0].text).toMatch(/completed/);
  });

  it('has the same result and progress through call_tool', async () => {
    const seeker = await connect(gateway.url, (await gateway.createKey('seeker')).key);
    const heard = [];
    const inner = { name: `all__${SLOW}`, arguments: { duration: 0.1, steps: 2 } };
    const { content } = await seeker.call('call_tool', inner, {
      onprogress: ({ progress }) => heard.push(progress),
    });
    await seeker.client.close();
    expect(heard).toEqual([1, 2]);
    expect(content).toEqual([
      { type: 'text', text: expect.stringMatching(/^Long running operation completed/) },
    ]);
  });

  it('cancels a call at the server, and the call has one receipt', async () => {
    const unknowns = async () =>
      (await gateway.entries()).filter(({ outcome }) => outcome === 'unknown').length;
    const before = await unknowns();
    const giveUp = new AbortController();
    const calling = call(`all__${SLOW}`, { duration: 25, steps: 1 }, { signal: giveUp.signal });
    const { id } = await eventually(async () => {
      const last = (await heardByServer('tools/call')).at(-1);
      expect(last.params.arguments.duration).toBe(25);
      return last;
    });
    giveUp.abort('no longer needed');
    await expect(calling).rejects.toThrow(/no longer needed/);
    await eventually(async () => {
      expect((await heardByServer('notifications/cancelled')).at(-1)).toMatchObject({
        params: { requestId: id },
      });
      expect(await unknowns()).toBe(before + 1);
    });
  });
});

it('gives the whole result over REST', async () => {
  const sum = await gateway.call(key, 'all.get-sum', { a: 1, b: 2 });
  expect(sum.body.result).toEqual(await direct.callTool({ name: 'get-sum', arguments: { a: 1, b: 2 } }));
  const { status, body } = await gateway.call(key, 'all.get-resource-reference', { resourceId: -1 });
  expect([status, body.error.vendorBody]).toMatchObject([
    502,
    { isError: true, content: [{ text: expect.stringMatching(/-1/) }] },
  ]);
});
