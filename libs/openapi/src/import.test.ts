import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { argumentProblems } from '#libs/arguments';
import { listedNameOf } from '#libs/route';
import { imported } from '../../../test/support/specs.js';
import { buildRequest } from './index.js';

const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const taking = (schema, type = 'application/json') => ({ requestBody: { content: { [type]: { schema } } } });
const posting = (schema, schemas = {}, openapi = '3.0.3') =>
  imported({ '/a': { post: { operationId: 'a', ...taking(schema) } } }, { openapi, components: { schemas } });
const toolTaking = (...args) => posting(...args).tools[0];
const fits = (tool, body) => argumentProblems(tool, { body }).length === 0;

test('each path and method is a tool, in the order of the document', () => {
  const { tools } = imported({
    '/b': { delete: { operationId: 'drop', summary: 'Drop it', description: 'For good.', tags: ['b'] } },
    '/a': {
      post: { operationId: 'pay', 'x-destructive': true },
      get: { operationId: 'see', deprecated: true },
    },
    'x-note': { get: {} },
  });
  expect(tools).toMatchObject([
    { name: 'drop', description: 'Drop it\n\nFor good.', tags: ['b'], readOnly: false, destructive: true },
    { name: 'pay', description: 'POST /a', readOnly: false, destructive: true },
    { name: 'see', description: 'Deprecated. GET /a', readOnly: true, destructive: false },
  ]);
});

test("a path item's parameters reach the tool, and the operation's own win", () => {
  const top = (schema) => ({ name: 'top', in: 'query', schema: { type: 'integer', ...schema } });
  const parameters = [{ name: 'depot', in: 'path', schema: { type: 'string' } }, top()];
  const get = { operationId: 'vans', parameters: [top({ maximum: 5 })] };
  const [tool] = imported({ '/depots/{depot}/vans': { parameters, get } }).tools;
  expect(argumentProblems(tool, { query: { top: 6 } })).toEqual([
    'path is required, with "depot"',
    'query.top must be at most 5',
  ]);
  const { target } = buildRequest(tool.operation, { path: { depot: 'north' }, query: { top: 5 } });
  expect(target).toBe('/depots/north/vans?top=5');
});

test('cookies, and headers that carry the credential or frame the message, are not arguments', () => {
  const names = [
    'Authorization',
    'accept',
    'Content-Type',
    'HOST',
    'Transfer-Encoding',
    'X-HTTP-Method-Override',
  ];
  const parameters = [...names, 'X-Trace'].map((name) => ({ name, in: 'header' }));
  const get = { operationId: 'a', parameters: [...parameters, { name: 'session', in: 'cookie' }] };
  const [tool] = imported({ '/a': { get } }).tools;
  expect(Object.keys(tool.inputSchema.properties)).toEqual(['header']);
  const header = Object.fromEntries(parameters.map(({ name }) => [name, 'x']));
  expect(argumentProblems(tool, { header })).toHaveLength(names.length);
  expect(buildRequest(tool.operation, { header }).headers).toEqual({ 'x-trace': 'x' });
});

test('long operationIds that differ at the end get distinct, stable names that clients accept', () => {
  const paths = Object.fromEntries(
    ['a', 'b'].map((end) => [`/${end}`, { get: { operationId: 'x'.repeat(79) + end } }]),
  );
  const names = () => imported(paths).tools.map(({ name }) => listedNameOf('shop', name));
  expect(new Set(names()).size).toBe(2);
  expect(names()).toEqual(names());
  for (const name of names()) expect(name).toMatch(/^[\w-]{1,64}$/);
});

test.each([
  ['/b', 'post', { operationId: undefined }, /no operationId/],
  ['/b', 'post', { operationId: 'good' }, /already that of GET "\/a"/],
  ['/b', 'post', { operationId: 'a\u001bb' }, /control character/],
  ['/b', 'post', taking({ type: 'object' }, 'application/xml'), /"application\/xml"/],
  ['/b', 'post', taking(ref('Gone')), /points at nothing/],
  ['/b', 'post', taking({ $ref: '#/constructor' }), /points at nothing/],
  ['/b', 'post', taking({ $ref: 'https://example.com/a.json' }), /is not fetched/],
  ['/b', 'post', { requestBody: { $ref: '#/paths/~1b/post/requestBody' } }, /only to more references/],
  ['/b', 'post', { servers: [{ url: 'https://files.example.com' }] }, /another server/],
  ['/b', 'post', { parameters: [{ name: 'a\r\nb', in: 'header' }] }, /cannot be a header's name/],
  ['/b', 'post', { parameters: [{ name: 'a', in: 'query', style: 'matrix' }] }, /in the style "matrix"/],
  ['/b', 'get', { requestBody: { ...taking({}).requestBody, required: true } }, /requires a body/],
  ['/b', 'trace', {}, /echo the credential/],
  ['/b/../admin', 'post', {}, /the segment "\.\."/],
  ['@example.com/b', 'post', {}, /does not start with \//],
])('%s %s %j is skipped with its reason, and the rest stay', (path, method, operation, reason) => {
  const { tools, skipped } = imported({
    '/a': { get: { operationId: 'good' } },
    [path]: { [method]: { operationId: 'bad', ...operation } },
  });
  expect(tools.map(({ name }) => name)).toEqual(['good']);
  expect(skipped).toMatchObject([
    { method: method.toUpperCase(), path, reason: expect.stringMatching(reason) },
  ]);
});

test.each([
  ['post', { operationId: undefined }, 'tools: { "POST /b": { name: postB } }'],
  ['post', { operationId: 'postB' }, 'tools: { "POST /b": { name: postB2 } }'],
  ['post', taking({ type: 'object' }, 'application/xml'), 'tools: { bad: { body_encoding: text } }'],
  ['post', taking({ type: 'object' }, 'application/cbor'), 'tools: { bad: { body_encoding: binary } }'],
  [
    'post',
    taking({ properties: { f: { format: 'binary' } } }, 'application/x-www-form-urlencoded'),
    'tools: { bad: { body_encoding: multipart } }',
  ],
  [
    'get',
    { requestBody: { ...taking({}).requestBody, required: true } },
    'tools: { bad: { body_encoding: json } }',
  ],
  [
    'put',
    { operationId: '', servers: [{ url: 'https://b.test' }], ...taking({ type: 'object' }, 'text/xml') },
    'tools: { "PUT /b": { name: putB, body_encoding: text } }\nhosts: [b.test]',
  ],
  ['post', { operationId: undefined, ...taking(ref('Gone')) }, undefined],
])('%s %j is mended by %j', (method, operation, overlay) => {
  const taken = operation.operationId === 'postB' ? 'postB' : 'good';
  const { skipped } = imported({
    '/a': { get: { operationId: taken } },
    '/b': { [method]: { operationId: 'bad', ...operation } },
  });
  expect(skipped.map((each) => each.overlay)).toEqual([overlay]);
});

test('a name that was only suggested is still free', () => {
  const overlayOf = ({ path }) => (path === '/b' ? { name: 'getA' } : undefined);
  const { tools } = imported({ '/a': { get: {} }, '/b': { get: {} } }, {}, { overlayOf });
  expect(tools).toMatchObject([{ name: 'getA', operation: { path: '/b' } }]);
});

test('a read that the document calls destructive is no read, and no hint makes a write safe', () => {
  const { tools } = imported({
    '/a': {
      get: { operationId: 'a', 'x-speakeasy-mcp': { destructiveHint: true } },
      delete: { operationId: 'b', 'x-mcp': { annotations: { destructiveHint: false, readOnlyHint: true } } },
    },
  });
  expect(tools).toMatchObject(Array(2).fill({ readOnly: false, destructive: true }));
});

describe('schemas', () => {
  test('a reference may name an anchor', () => {
    const tool = toolTaking({ $ref: '#top' }, { Top: { $anchor: 'top', maximum: 5 } }, '3.1.0');
    expect([fits(tool, 5), fits(tool, 6)]).toEqual([true, false]);
  });

  test('a schema that refers to itself stays inside the tool', () => {
    const Part = { type: 'object', properties: { code: { type: 'string' }, parts: { items: ref('Part') } } };
    const tool = toolTaking(ref('Part'), { Part, Unused: { type: 'string' } });
    expect(Object.keys(tool.inputSchema.$defs)).toEqual(['Part']);
    const nested = (code) => ({ parts: [{ parts: [{ parts: [{ code }] }] }] });
    expect([fits(tool, nested('a')), fits(tool, nested(1))]).toEqual([true, false]);
  });

  test('so does a pair that refer to each other', () => {
    const holding = (name, other) => ({ type: 'object', properties: { [name]: ref(other) } });
    const tool = toolTaking(ref('Crate'), { Crate: holding('lid', 'Lid'), Lid: holding('crate', 'Crate') });
    const nested = (lid) => ({ lid: { crate: { lid } } });
    expect([fits(tool, nested({})), fits(tool, nested(1))]).toEqual([true, false]);
  });

  test('a parent that lists its own children can be checked', () => {
    const Pet = { required: ['kind'], oneOf: [ref('Cat')], discriminator: { propertyName: 'kind' } };
    const tool = toolTaking(ref('Pet'), { Pet, Cat: { allOf: [ref('Pet'), { required: ['lives'] }] } });
    expect([fits(tool, { kind: 'cat', lives: 9 }), fits(tool, { kind: 'cat' })]).toEqual([true, false]);
  });

  test.each([
    [{ type: 'string' }, 'a'],
    [{ type: 'string', enum: ['a'] }, 'a'],
    [{ allOf: [ref('Text')] }, 'a'],
    [ref('Text'), 'a'],
  ])('%j admits null only with nullable', (schema, good) => {
    const toolOf = (extra) => toolTaking({ ...schema, ...extra }, { Text: { type: 'string' } });
    const tool = toolOf({ nullable: true });
    expect(JSON.stringify(tool.inputSchema)).not.toContain('nullable');
    expect([fits(tool, null), fits(tool, good), fits(tool, 1)]).toEqual([true, true, false]);
    expect(fits(toolOf({}), null)).toBe(false);
  });

  test('older spellings are converted, and slips and examples are left behind', () => {
    const old = { minimum: 1, exclusiveMinimum: true, maxLength: 'a', required: true, example: ref('Gone') };
    expect(toolTaking(old).inputSchema.properties.body).toEqual({ exclusiveMinimum: 1 });
  });

  test('a read-only property is neither offered nor required', () => {
    const Van = { properties: { id: { readOnly: true }, name: {} } };
    const tool = toolTaking({ allOf: [ref('Van'), { required: ['id', 'name'] }] }, { Van });
    expect([fits(tool, { name: 'a' }), fits(tool, {})]).toEqual([true, false]);
  });

  test('constraints beside a $ref count from 3.1 on', () => {
    const toolIn = (version) => toolTaking({ ...ref('Any'), maximum: 1 }, { Any: {} }, version);
    expect([fits(toolIn('3.0.3'), 2), fits(toolIn('3.1.0'), 2)]).toEqual([true, false]);
  });

  test('a pattern in a laxer dialect is respelt, and one in a foreign dialect is dropped', () => {
    const tool = toolTaking({ pattern: '^[\\w-.]+\\_$' });
    expect([fits(tool, 'a-._'), fits(tool, 'a b_')]).toEqual([true, false]);
    expect(toolTaking({ pattern: '\\A[a-z]++\\z' }).inputSchema.properties.body).toEqual({});
  });

  const chain = (length, link) =>
    Object.fromEntries(
      Array.from({ length }, (_, at) => [`S${at}`, at + 1 < length ? link(ref(`S${at + 1}`)) : {}]),
    );

  test('references that double at each step are not written out', () => {
    const tool = toolTaking(
      ref('S0'),
      chain(40, (next) => ({ properties: { a: next, b: next } })),
    );
    expect(JSON.stringify(tool.inputSchema).length).toBeLessThan(8000);
  });

  test.each([
    [chain(20_000, (next) => ({ properties: { next } })), /over 256 KiB/],
    [chain(20_000, (next) => ({ anyOf: [next] })), /nested too deeply/],
    [
      chain(60, (next) => Array.from({ length: 120 }).reduce((inner) => ({ not: inner }), next)),
      /nested too deeply/,
    ],
  ])('a schema past a limit is skipped (%#)', (schemas, reason) => {
    expect(posting(ref('S0'), schemas).skipped).toMatchObject([{ reason: expect.stringMatching(reason) }]);
  });

  test('whatever stands where a schema should, the result is valid and compiles', () => {
    const keywords = fc.constantFrom(
      ...'type enum const default required properties items prefixItems additionalProperties patternProperties pattern nullable readOnly minimum exclusiveMinimum multipleOf minLength allOf anyOf oneOf not if then dependentRequired dependentSchemas $id $ref'.split(
        ' ',
      ),
    );
    const { schema } = fc.letrec((tie) => ({
      schema: fc.dictionary(keywords, tie('value'), { maxKeys: 4 }),
      value: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom(null, true, false, 0, -1, 1.5, 'string', 'array', '(', ref('A'), ref('B')),
        fc.array(tie('value'), { maxLength: 3 }),
        tie('schema'),
      ),
    }));
    const metaSchema = new Ajv2020();
    let toolCount = 0;
    fc.assert(
      fc.property(schema, schema, fc.constantFrom('3.0.3', '3.1.0'), (A, B, version) => {
        for (const tool of posting(ref('A'), { A, B }, version).tools) {
          toolCount++;
          expect(metaSchema.validateSchema(tool.inputSchema)).toBe(true);
          expect(argumentProblems(tool, { body: {} }).join()).not.toMatch(/compiled|too long/);
        }
      }),
      { seed: 1, numRuns: 400 },
    );
    expect(toolCount).toBeGreaterThan(300);
  });
});

describe('Swagger 2', () => {
  const toolOf = (parameters) =>
    imported({ '/a': { post: { operationId: 'a', parameters } } }, { openapi: undefined, swagger: '2.0' })
      .tools[0];

  test.each([
    [undefined, 'n=1,2'],
    ['multi', 'n=1&n=2'],
    ['ssv', 'n=1%202'],
    ['tsv', 'n=1%092'],
    ['pipes', 'n=1%7C2'],
  ])('collectionFormat %s gives %s', (collectionFormat, text) => {
    const list = { name: 'n', type: 'array', items: { type: 'integer' }, collectionFormat };
    const { operation } = toolOf(['query', 'formData'].map((place) => ({ ...list, in: place })));
    expect(buildRequest(operation, { query: { n: [1, 2] }, body: { n: [1, 2] } })).toMatchObject({
      target: `/a?${text}`,
      headers: { 'content-type': 'application/x-www-form-urlencoded' },
      body: text,
    });
  });

  test('a body parameter is a JSON body', () => {
    const tool = toolOf([{ name: 'van', in: 'body', required: true, schema: { required: ['name'] } }]);
    expect(argumentProblems(tool, {})).toEqual(['body is required, with "name"']);
    expect(buildRequest(tool.operation, { body: { name: 'a' } }).body).toBe('{"name":"a"}');
  });
});
