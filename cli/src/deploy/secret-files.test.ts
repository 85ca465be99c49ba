import { readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { scratchFolder } from '#libs/testkit';
import { writeForCompose, writeForKubernetes } from './secret-files.js';

let folder;
beforeEach(async () => (folder = await scratchFolder()));
afterEach(() => rm(folder, { recursive: true }));

const textsOf = (files) => Promise.all(files.map(({ path }) => readFile(path, 'utf8')));

it('writes Secrets that only their owner can read, and adds to them without changing any', async () => {
  const first = await writeForKubernetes(folder, {});
  const texts = await textsOf(first);
  for (const { path } of first) expect((await stat(path)).mode & 0o077).toBe(0);
  const second = await writeForKubernetes(folder, { withStores: true });
  expect(second.map(({ isNew }) => isNew)).toEqual([false, false, false, false, true, true]);
  expect(await textsOf(first)).toEqual(texts);
});

it('agrees on one set of values when runs race, and restores a lost share from it', async () => {
  const [files] = await Promise.all([writeForCompose(folder), writeForCompose(folder)]);
  const texts = await textsOf(files);
  for (const text of texts.slice(1))
    for (const value of text.match(/[0-9a-f]{64}/g)) expect(texts[0]).toContain(value);
  await rm(join(folder, 'dispatch'), { recursive: true });
  expect((await writeForCompose(folder)).filter(({ isNew }) => isNew)).toHaveLength(1);
  expect(await textsOf(files)).toEqual(texts);
});

it('makes no new values while a share of the old ones is there', async () => {
  await writeForCompose(folder);
  await rm(join(folder, 'secrets.json'));
  await expect(writeForCompose(folder)).rejects.toThrow('secrets.json is missing');
});
