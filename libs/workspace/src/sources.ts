import { readdir, readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { parse } from 'yaml';

/** The text of every file that a workspace needs, by its path relative to the folder. */
export type Sources = Record<string, string>;

export async function readSources(folder: string): Promise<Sources> {
  const read = (path: string): Promise<string> => readFile(resolve(folder, path), 'utf8');
  const sources: Sources = { 'workspace.yaml': await read('workspace.yaml') };
  const { connections } = parse(sources['workspace.yaml'] ?? '') as {
    connections: Record<string, { spec: string }>;
  };
  const policies = (await readdir(resolve(folder, 'policies'))).map((name) => `policies/${name}`);
  for (const path of [...Object.values(connections).map(({ spec }) => spec), ...policies])
    sources[path] = await read(path);
  return sources;
}
