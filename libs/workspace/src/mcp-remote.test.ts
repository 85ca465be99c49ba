import { formatProblem } from '#libs/contracts';
import { explainCall } from '#libs/rehearsal';
import { lockOf, objectOf, PERMIT_ALL } from '../../../test/support/wiki.js';
import { compileWorkspace, lockIn } from './index.js';

const PEEK = { name: 'peek', annotations: { readOnlyHint: true, destructiveHint: false } };
const PURGE = { name: 'purge', inputSchema: objectOf({ pages: { type: 'integer' } }) };
const LOCK = lockOf([PEEK, PURGE]);
const DECIDED = 'decisions: [{ tool: "wiki.*", by: ops, why: it is a copy }]';

/** `connection` is on line 6. A `lock` of null is no file. */
function compile({ connection = '', top = '', lock = LOCK, policy = '', url = 'https://wiki.example/mcp' }) {
  const yaml = `version: 1
workspace: acme
connections:
  wiki:
    target: mcp_remote
    ${connection}
    url: ${url}
agents:
  support: { tools: ["wiki.*"] }
  editor: { tools: ["wiki.*", wiki.add] }
${top}`;
  const { workspace, problems, warnings } = compileWorkspace({
    'workspace.yaml': yaml,
    'policies/main.cedar': PERMIT_ALL + policy,
    ...(lock !== null && { 'wiki.lock.yaml': lock }),
  });
  const explain = (tool, args = { pages: 1 }, agent = 'support') =>
    explainCall({ ...workspace, version: 1 }, { agent, tool: `wiki.${tool}`, args });
  return {
    workspace,
    problems: problems.map(formatProblem),
    warnings: warnings.map(formatProblem).filter((line) => !line.includes('"wiki.add"')),
    explain,
    decide: async (...call) => (await explain(...call)).decision,
  };
}

describe('a remote server', () => {
  it.each(['', 'custody: gateway', 'custody: federated'])(
    'is federated with "%s", at its exact URL',
    (connection) => {
      const url = 'https://wiki.example/mcp/?project=7';
      expect(compile({ connection, url }).workspace.connections).toMatchObject([
        { tier: 'federated', baseUrl: url },
      ]);
    },
  );

  it.each([
    ['risk: high', /:6:11: .*high risk cannot be federated/],
    ['headers: { Mcp-Session-Id: x }', /:6:16: .*sets "mcp-session-id" itself/],
    ['base_url: x', /:6:5: .*unknown key "base_url"/],
    [
      'tools: { peak: { read_only: true } }',
      /:6:14: .*wiki.lock.yaml has no tool "peak"; did you mean "peek"/,
    ],
    ['drift_check: never', /:6:18: .*drift_check/],
    ['decisions: [{ tool: purge, by: ops, why: " " }]', /:6:.*why: must not be empty/],
  ])('is refused with %s', (connection, cause) => {
    expect(compile({ connection }).problems).toEqual([expect.stringMatching(cause)]);
  });

  it('has tools that are destructive, whatever it hints, until the lock or an overlay says otherwise', () => {
    const kinds = (options) =>
      compile(options).workspace.tools.map(({ readOnly, destructive }) => [readOnly, destructive]);
    expect(kinds({})).toEqual([
      [false, true],
      [false, true],
    ]);
    const lock = LOCK.replace('treat_as: destructive', 'treat_as: read').replace(
      'treat_as: destructive',
      'treat_as: write',
    );
    expect(kinds({ lock })).toEqual([
      [true, false],
      [false, false],
    ]);
    const connection = 'tools: { peek: { destructive: true }, purge: { read_only: true } }';
    expect(kinds({ lock, connection })).toEqual([
      [false, true],
      [true, false],
    ]);
  });

  it('costs only its own tools while it has no lock', () => {
    const { workspace, problems, warnings } = compile({
      lock: null,
      connection: 'tools: { peek: { read_only: true } }',
      top: `${DECIDED}\nlimits: [{ tool: wiki.purge, max: 1, window: day }]\ncapabilities: { find: { bindings: [{ tool: wiki.peek }] } }`,
      policy: 'forbid (principal, action == Action::"wiki.purge", resource) when { context.args.pages > 5 };',
    });
    expect(problems).toEqual([]);
    expect(warnings[0]).toContain('has no tools until wiki.lock.yaml is written');
    expect(workspace).toMatchObject({ tools: [], policies: [{}, {}], limits: [{}] });
    const misspelt = compile({
      lock: null,
      policy: 'forbid (principal, action == Action::"wikki.purge", resource);',
    });
    expect(misspelt.problems).toEqual([expect.stringContaining('There is no action `wikki.purge`')]);
  });
});

describe('a lock file', () => {
  const lineOf = (text) => LOCK.slice(0, LOCK.indexOf(text)).split('\n').length;

  it.each([
    ['treat_as: destructive', 'treat_as: safe', 'expected read or write or destructive'],
    ['treat_as: destructive', 'treat-as: read', 'did you mean "treat_as"'],
    ['version: 1', 'version: 2', 'reads "version: 1"'],
    ['name: purge', 'name: peek', 'an earlier tool has the same name'],
  ])('with %s changed to %s gives file, line and cause', (from, to, cause) => {
    expect(compile({ lock: LOCK.replace(from, to) }).problems).toEqual([
      expect.stringMatching(new RegExp(`^wiki.lock.yaml:${lineOf(from)}:\\d+: .*${cause}`)),
    ]);
  });

  it('compiles the same with a BOM and CRLF', () => {
    expect(compile({ lock: `\uFEFF${LOCK.replaceAll('\n', '\r\n')}` }).workspace).toEqual(
      compile({}).workspace,
    );
  });

  it('loses only the tool, or the output schema, that clients could not use', () => {
    const broken = objectOf({ a: { $ref: 'https://wiki.example/a.json' } });
    const lock = lockOf([
      { name: 'a', inputSchema: broken },
      { name: 'b', inputSchema: { type: 'string' } },
      {
        name: 'c',
        inputSchema: { properties: { any: true } },
        outputSchema: broken,
        annotations: { openWorldHint: 'no' },
      },
    ]);
    const { workspace, warnings } = compile({ lock, top: DECIDED });
    expect(
      workspace.tools.map(({ id, inputSchema, outputSchema, annotations }) => [
        id,
        inputSchema,
        outputSchema,
        annotations,
      ]),
    ).toEqual([['wiki.c', { type: 'object', properties: { any: {} } }, undefined, {}]]);
    expect(warnings).toEqual([
      expect.stringMatching(/^wiki.lock.yaml:\d+.*cannot be compiled.*wiki.a is left out/),
      expect.stringContaining('does not describe an object, so wiki.b is left out'),
      expect.stringContaining('wiki.c is listed without it'),
    ]);
  });

  it.each([{ properties: [] }, { properties: null, required: null }])(
    'takes %j for no arguments',
    (inputSchema) => {
      const { tools } = compile({ lock: lockOf([{ name: 'a', inputSchema }]) }).workspace;
      expect(tools[0].inputSchema).toEqual({ type: 'object' });
    },
  );

  it('gives Cedar and overlays the arguments of any name and dialect', async () => {
    const inputSchema = {
      $schema: 'http://json-schema.org/draft-07/schema#',
      ...objectOf({ 'page range': { $ref: '#/definitions/Range' } }),
      definitions: {
        Range: objectOf({ to: { type: 'integer' }, space: { $ref: '#/definitions/Id' } }),
        Id: { type: 'string' },
      },
    };
    const name = 'pages.purge "all"';
    const { workspace, problems, decide } = compile({
      lock: lockOf([{ name, inputSchema }]),
      top: DECIDED,
      connection: 'pin: { page range.space: eng }',
      policy: `forbid (principal, action == Action::${JSON.stringify(`wiki.${name}`)}, resource) when { context.args["page range"].to > 5 };`,
    });
    expect(problems).toEqual([]);
    expect(workspace.tools[0].listedName).toMatch(/^[\w-]{1,64}$/);
    expect(workspace.tools[0].inputSchema.properties['page range'].properties).not.toHaveProperty('space');
    const decisions = await Promise.all([5, 6, 'x'].map((to) => decide(name, { 'page range': { to } })));
    expect(decisions).toEqual(['allow', 'deny', 'invalid']);
  });
});

describe('a tool that arrives later', () => {
  const { lock: first } = lockIn({ 'wiki.lock.yaml': LOCK }, 'wiki');
  const lock = lockOf([PEEK, PURGE, { name: 'add' }, { name: '*' }], first);
  const top = 'env: test';

  it('is only for the agent that names it', async () => {
    const { explain, decide } = compile({ lock, top });
    expect(await explain('add')).toMatchObject({
      decision: 'hidden',
      reason: expect.stringContaining('arrived after'),
    });
    expect([await decide('add', {}, 'editor'), await decide('*'), await decide('peek')]).toEqual([
      'allow',
      'hidden',
      'allow',
    ]);
  });

  it.each(['action == Action::"wiki.add", resource', 'action, resource == Tool::"wiki.add"'])(
    'matches globs once a policy has %s',
    async (scope) => {
      expect(await compile({ lock, top, policy: `permit (principal, ${scope});` }).decide('add')).toBe(
        'allow',
      );
    },
  );

  it('is covered by no decision but its own', async () => {
    expect(await compile({ lock, top: DECIDED }).decide('add', {}, 'editor')).toBe('deny');
    expect(await compile({ lock, top: DECIDED.replace('*', 'add') }).decide('add', {}, 'editor')).toBe(
      'allow',
    );
  });
});

describe('a destructive tool in prod', () => {
  it('is denied, with a warning at apply', async () => {
    const { warnings, explain } = compile({ connection: 'tools: { peek: { read_only: true } }' });
    expect(warnings).toEqual([expect.stringMatching(/prod denies .*: wiki.purge\. .*decisions/)]);
    expect(await explain('purge')).toMatchObject({
      decision: 'deny',
      reason: expect.stringContaining('"decisions"'),
    });
    expect((await explain('peek')).decision).toBe('allow');
  });

  it.each([
    { top: DECIDED },
    { top: 'env: test' },
    {
      connection:
        'decisions: [{ tool: purge, by: ops, why: a copy }, { tool: wiki.peek, by: ops, why: a copy }]',
    },
  ])('is allowed with %j', async (options) => {
    const { warnings, decide } = compile(options);
    expect([warnings, await decide('purge')]).toEqual([[], 'allow']);
  });

  it('is still denied where the decision is misspelt, or a policy would only hold it', async () => {
    const { warnings, decide } = compile({
      top: `${DECIDED.replace('*', 'purg')}\npeople: { lead: { groups: [ops] } }`,
      policy: '@approvers("ops") forbid (principal, action, resource) unless { context.approved };',
    });
    expect(warnings).toContainEqual(
      expect.stringContaining('matches no federated tool; did you mean "wiki.purge"'),
    );
    expect(await decide('purge')).toBe('deny');
  });
});
