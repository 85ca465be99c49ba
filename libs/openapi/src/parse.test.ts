import fc from 'fast-check';
import { importSpec } from './index.js';

const YAML = `# A comment
openapi: 3.0
paths:
  /vans:
    get: &listing
      operationId: listVans
      description: |
        Two
        lines
      parameters:
        - { name: since, in: query, schema: { type: string, enum: [2024-01-01, no, 1.5] } }
    post:
      summary: Nameless
  "/lorries":
    get:
      <<: *listing
      operationId: listLorries
`;
const JSON_TEXT = `{
\t"openapi": "3.1.0",
\t"paths": {
\t\t"\\/vans": {
\t\t\t"get": { "operationId": "listVans", "summary": "See http://a/*b*/ \\ud83d\\ude90" },
\t\t\t"post": {}
\t\t}
\t}
}`;

test('YAML takes merges, and keeps dates and "no" as text', () => {
  const { tools, skipped } = importSpec(YAML, 'a.yaml');
  expect(tools.map(({ name, description }) => [name, description])).toEqual([
    ['listVans', 'Two\nlines'],
    ['listLorries', 'Two\nlines'],
  ]);
  expect(tools[1].inputSchema.properties.query.properties.since.enum).toEqual(['2024-01-01', 'no', '1.5']);
  expect(skipped).toMatchObject([
    { method: 'POST', path: '/vans', reason: 'it has no operationId', line: 12 },
  ]);
});

test.each(['a.json', 'a.yaml', 'spec'])('JSON is read from a file called %s', (file) => {
  const { tools, skipped } = importSpec(JSON_TEXT, file);
  expect(tools).toMatchObject([{ description: 'See http://a/*b*/ 🚐', operation: { path: '/vans' } }]);
  expect(skipped).toMatchObject([{ line: 6 }]);
});

test.each([
  ['a.yaml', YAML],
  ['a.json', JSON_TEXT],
])('%s with a BOM and CRLF is the same, lines included', (file, text) => {
  expect(importSpec(`\uFEFF${text.replaceAll('\n', '\r\n')}`, file)).toEqual(importSpec(text, file));
});

test('JSON with comments and a trailing comma is the same', () => {
  const commented = `/* a: b */${JSON_TEXT.replace('"post": {}', '"post": {/**/}, // later')} // end`;
  expect(importSpec(commented, 'a.json')).toEqual(importSpec(JSON_TEXT, 'a.json'));
});

const laughs = Array.from({ length: 30 }, (_, at) => `a${at + 1}: &a${at + 1} [*a${at}, *a${at}]`);
const tower = Array.from({ length: 200 }, (_, at) => `a${at + 1}: &a${at + 1} [*a${at}]`);

test.each([
  ['a.yaml', 'openapi: 3.1.0\npaths:\n  /a: {}\n /b: {}', 4, /invalid YAML: bad indentation/],
  ['a.yaml', 'openapi: 3.1.0\npaths:\n\t/a: {}', 3, /invalid YAML: .*tab/],
  ['a.yaml', 'openapi: 3.1.0\nx: !!js/function f', 2, /invalid YAML: unknown .*tag/],
  ['a.yaml', 'openapi: 3.1.0\n---\npaths: {}', 3, /second YAML document/],
  ['a.yaml', 'openapi: 3.1.0\npaths:\n  /a:\n    get: {}\n    get: {}', 5, /"get" is given twice/],
  ['a.yaml', 'openapi: 3.1.0\npaths: *gone', 2, /"gone" has no anchor/],
  ['a.yaml', 'openapi: 3.1.0\npaths: &all\n  /a: *all', 3, /inside its own anchor/],
  ['a.yaml', ['a0: &a0 ha', ...laughs].join('\n'), 22, /aliases repeat more than 16 MiB/],
  ['a.yaml', ['a0: &a0 ha', ...tower].join('\n'), 129, /more than 128 levels/],
  ['a.yaml', `\n${'['.repeat(1e5)}`, 2, /nesting/],
  ['a.yaml', 'info: {}\nopenapi: 4.0.0', 2, /"4.0.0" is not supported/],
  ['a.yaml', 'swagger: 2.0\n\npaths: []', 3, /"paths" must be a mapping/],
  ['a.yaml', '<html></html>', 1, /not an OpenAPI document/],
  ['a.yaml', '', 1, /not an OpenAPI document/],
  ['a.json', '', 1, /not an OpenAPI document/],
  ['a.json.gz', '{\n"a": [1 2]}', 2, /invalid JSON: comma expected/],
  ['a.json', '{\n"openapi": "3.1.0"\n"paths": {}}', 3, /invalid JSON: comma expected/],
  ['a.json', '\uFEFF{\r\n"openapi": tru}', 2, /invalid JSON: invalid symbol/],
  ['a.json', '{"paths": {"/a": {},\n"/a": {}}}', 2, /"\/a" is given twice/],
  ['a.json', `\n${'['.repeat(1e5)}`, 2, /more than 128 levels/],
])('a fault in %s gives file, line and cause (%#)', (file, text, line, cause) => {
  expect(importSpec(text, file)).toEqual({
    tools: [],
    skipped: [],
    problems: [{ file, line, column: expect.any(Number), message: expect.stringMatching(cause) }],
  });
});

test('a key repeated in an example does no harm', () => {
  const text = 'openapi: 3.1.0\npaths: {/a: {get: {operationId: a, x-example: {id: 1, id: 2}}}}';
  expect(importSpec(text, 'a.yaml').tools).toHaveLength(1);
});

test('damaged text never throws, and a problem is placed inside it', () => {
  const sources = fc.constantFrom(['a.yaml', YAML], ['a.json', JSON_TEXT]);
  const noise = fc.string({ unit: fc.constantFrom(...'{}[]:,"\'&*!|>#%?-< \n\t\0\\/a1'), maxLength: 4 });
  fc.assert(
    fc.property(sources, fc.nat(350), fc.nat(8), noise, ([file, text], at, cut, put) => {
      const damaged = text.slice(0, at) + put + text.slice(at + cut);
      for (const { line, column } of importSpec(damaged, file).problems) {
        expect(Math.min(line, column)).toBeGreaterThan(0);
        expect(line).toBeLessThanOrEqual(damaged.split('\n').length);
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});
