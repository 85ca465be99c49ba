import { execFile } from 'node:child_process';
import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Ajv } from 'ajv';
import { parse } from 'yaml';
import { scratchFolder } from '#libs/testkit';

async function schemasIn(folder) {
  const paths = (await readdir(folder, { recursive: true })).filter((path) => path.endsWith('.json'));
  const read = async (path) => [path, JSON.parse(await readFile(join(folder, path), 'utf8'))];
  return Object.fromEntries(await Promise.all(paths.map(read)));
}

it('has the schemas that "npm run schemas" writes', async () => {
  const folder = await scratchFolder();
  await promisify(execFile)(process.execPath, ['scripts/write-schemas.js', folder]);
  const written = await schemasIn(folder);
  await rm(folder, { recursive: true });
  expect(Object.keys(written)).toContain(join('wire', 'call.schema.json'));
  expect(await schemasIn('schemas')).toEqual(written);
});

it.each([
  ['workspace.yaml', 'workspace.schema.json', 'allow_private'],
  ['policies/shop.test.yaml', 'policy-tests.schema.json', 'arguments'],
])("accepts the starter's %s, and not a misspelt key in it", async (file, schema, key) => {
  const validate = new Ajv().compile((await schemasIn('schemas'))[schema]);
  const text = await readFile(join('fixtures/starter', file), 'utf8');
  expect(validate(parse(text))).toBe(true);
  expect(validate(parse(text.replace(key, `${key}x`)))).toBe(false);
});
