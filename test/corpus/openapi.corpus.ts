import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { argumentProblems, schemaProblem } from '#libs/arguments';
import { importSpec } from '#libs/openapi';
import { listedNameOf } from '#libs/route';

const read = (file) => readFileSync(join(process.env.CORPUS, 'openapi', file));
const manifest = JSON.parse(read('manifest.json').toString());
const metaSchema = new Ajv2020();
const counts = [];

/** What the importer is known to leave out. Any other reason is a fault. */
const EXPECTED_GAPS =
  /^it has no operationId|^its body is "(multipart|image|application\/octet)|^it is on another server/;

function referencesOf(schema) {
  const references = [];
  JSON.stringify(schema, (key, value) => {
    if (/^\$(ref|dynamicRef|recursiveRef)$/.test(key) && typeof value === 'string') references.push(value);
    return value;
  });
  return references;
}

describe.each(manifest)('$file', ({ file, operations }) => {
  let spec;
  beforeAll(() => {
    spec = importSpec(gunzipSync(read(file)).toString(), file.replace(/\.gz$/, ''));
    const sizes = spec.tools
      .map(({ inputSchema }) => JSON.stringify(inputSchema).length)
      .sort((a, b) => a - b);
    const [median = 0, largest = 0] = [sizes[sizes.length >> 1], sizes.at(-1)];
    counts.push({
      file,
      operations,
      tools: spec.tools.length,
      skipped: spec.skipped.length,
      median,
      largest,
    });
  });
  afterAll(() => (spec = undefined));

  test('each operation is a tool, or is skipped with a known reason and its line', () => {
    expect(spec.problems).toEqual([]);
    expect(spec.tools.length + spec.skipped.length).toBe(operations);
    expect(spec.skipped.filter(({ reason, line }) => !EXPECTED_GAPS.test(reason) || !(line > 1))).toEqual([]);
  });

  test('listed names are distinct, and fit every client', () => {
    const names = spec.tools.map(({ name }) => listedNameOf('vendor', name));
    expect(new Set(names).size).toBe(names.length);
    expect(names.filter((name) => !/^[\w-]{1,64}$/.test(name))).toEqual([]);
  });

  test('each input schema is valid JSON Schema 2020-12, and self-contained', () => {
    const faults = spec.tools.flatMap(({ name, inputSchema }) => {
      const own = Object.keys(inputSchema.$defs ?? {}).map((definition) => `#/$defs/${definition}`);
      return [
        metaSchema.validateSchema(inputSchema) ? undefined : metaSchema.errorsText(),
        schemaProblem(inputSchema),
        ...referencesOf(inputSchema).filter((reference) => !own.includes(reference)),
      ].flatMap((fault) => (fault ? `${name}: ${fault}` : []));
    });
    expect(faults).toEqual([]);
  });

  test('each tool refuses an argument that it does not have', () => {
    const refusal = expect.stringMatching(/^surplus is not accepted/);
    for (const tool of spec.tools) expect(argumentProblems(tool, { surplus: 1 })).toContainEqual(refusal);
  });
});

test('at least 99% of all operations become tools', () => {
  const sum = (column) => counts.reduce((total, row) => total + row[column], 0);
  const total = ['all', sum('operations'), sum('tools'), sum('skipped')];
  const rows = [
    ['document', 'operations', 'tools', 'skipped', 'median B', 'largest B'],
    ...counts.map(Object.values),
    total,
  ];
  const lineOf = ([name, ...cells]) => name.padEnd(32) + cells.map((cell) => `${cell}`.padStart(11)).join('');
  process.stdout.write(`${rows.map(lineOf).join('\n')}\n`);
  expect(counts).toHaveLength(manifest.length);
  expect(sum('tools') / sum('operations')).toBeGreaterThanOrEqual(0.99);
});
