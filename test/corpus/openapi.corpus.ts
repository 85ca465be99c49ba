import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { argumentProblems, schemaProblem } from '#libs/arguments';
import { importSpec, listedSchemaOf } from '#libs/openapi';
import { listedNameOf } from '#libs/route';

const read = (file) => readFileSync(join(process.env.CORPUS, 'openapi', file));
const manifest = JSON.parse(read('manifest.json').toString());
const metaSchema = new Ajv2020();
const counts = [];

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
      abridged: spec.tools.filter(({ inputSchema }) => listedSchemaOf(inputSchema) !== inputSchema).length,
    });
  });
  afterAll(() => (spec = undefined));

  test('each operation is a tool, or is skipped with its line and the overlay that mends it', () => {
    expect(spec.problems).toEqual([]);
    expect(spec.tools.length + spec.skipped.length).toBe(operations);
    expect(spec.skipped.filter(({ overlay, line }) => !overlay || !(line > 1))).toEqual([]);
  });

  test('listed names are distinct, and fit every client', () => {
    const names = spec.tools.map(({ name }) => listedNameOf('vendor', name));
    expect(new Set(names).size).toBe(names.length);
    expect(names.filter((name) => !/^[\w-]{1,64}$/.test(name))).toEqual([]);
  });

  test('each input schema is valid JSON Schema 2020-12, and self-contained', () => {
    const forms = spec.tools.flatMap(({ name, inputSchema }) =>
      [...new Set([inputSchema, listedSchemaOf(inputSchema)])].map((each) => [name, each]),
    );
    const faults = forms.flatMap(([name, inputSchema]) => {
      const own = Object.keys(inputSchema.$defs ?? {}).map((definition) => `#/$defs/${definition}`);
      return [
        metaSchema.validateSchema(inputSchema) ? undefined : metaSchema.errorsText(),
        schemaProblem(inputSchema),
        ...referencesOf(inputSchema).filter((reference) => !own.includes(reference)),
      ].flatMap((fault) => (fault ? `${name}: ${fault}` : []));
    });
    expect(faults).toEqual([]);
  });

  test('each listed schema is short, and names every argument at the top of its group', () => {
    const namesIn = ({ properties }) =>
      Object.values(properties).map((group) => Object.keys(group.properties ?? {}));
    for (const { inputSchema } of spec.tools) {
      const listed = listedSchemaOf(inputSchema);
      expect(JSON.stringify(listed).length).toBeLessThanOrEqual(16_000);
      expect(namesIn(listed).flat()).toEqual(expect.arrayContaining(namesIn(inputSchema).flat()));
    }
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
    ['document', 'operations', 'tools', 'skipped', 'median B', 'largest B', 'abridged'],
    ...counts.map(Object.values),
    total,
  ];
  const lineOf = ([name, ...cells]) => name.padEnd(32) + cells.map((cell) => `${cell}`.padStart(11)).join('');
  process.stdout.write(`${rows.map(lineOf).join('\n')}\n`);
  expect(counts).toHaveLength(manifest.length);
  expect(sum('tools') / sum('operations')).toBeGreaterThanOrEqual(0.99);
});
