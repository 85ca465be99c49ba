import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { load } from 'js-yaml5';
import { importSpec } from '#libs/openapi';
import { callOf, counts, faultsOf } from './openapi-faults.js';
import { prismOperationOf } from './openapi-prism.js';

const read = (file) => readFileSync(join(process.env.CORPUS, 'openapi', file));
const manifest = JSON.parse(read('manifest.json').toString());
const connection = { hosts: ['https://uploads.github.com', 'https://files.stripe.com'] };

test.each(manifest)(
  '$file: generated arguments give requests that fit the document',
  async ({ file, operations }) => {
    const text = gunzipSync(read(file)).toString();
    const root = file.includes('.json') ? JSON.parse(text) : load(text, { json: true });
    const overlayOf = ({ operationId, method }) => ({ name: operationId ?? method });
    const { tools } = importSpec(text, file.replace(/\.gz$/, ''), { connection, overlayOf });
    expect(tools.length).toEqual(operations);

    const faults = [];
    for (const tool of tools) {
      const resource = await prismOperationOf(root, tool.operation);
      // Once with only what is required, and once with many optional arguments.
      for (const density of [0, 1]) {
        const { problems, ...call } = callOf(tool, density);
        const found = problems ?? (await faultsOf({ ...call, root, resource, tool }));
        faults.push(...found.map((fault) => `${tool.name}: ${fault.slice(0, 300)}`));
      }
    }
    expect(faults).toEqual([]);
  },
);

afterAll(() => {
  const lines = Object.entries(counts).map(([what, number]) => `${String(number).padStart(6)} ${what}\n`);
  process.stdout.write(lines.join(''));
});
