import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { parse } from 'yaml';
import { formatProblem, type Snapshot } from '#libs/contracts';
import { compileWorkspace, type Sources } from '#libs/workspace';

export interface Labelled {
  request: string;
  right: string[];
}

/** Every document of `corpus/openapi` as one workspace, with a connection named for each vendor. */
export function corpusSnapshot(corpus: string, documentsMax = Infinity): Snapshot {
  const read = (file: string): Buffer => readFileSync(join(corpus, 'openapi', file));
  const manifest = JSON.parse(read('manifest.json').toString()) as { file: string }[];
  const sources: Sources = {};
  const connections: Record<string, object> = {};
  for (const { file } of manifest.slice(-documentsMax)) {
    const spec = file.replace(/\.gz$/, '');
    const name = spec.replace(/(-(checkout|apps|api|web)\b.*)?\.\w+$/, '');
    sources[spec] = gunzipSync(read(file)).toString();
    connections[name] = { target: 'open_api', base_url: `https://${name}.example`, spec };
  }
  const agents = { all: { tools: ['*'] } };
  sources['workspace.yaml'] = JSON.stringify({ version: 1, workspace: 'acme', connections, agents });
  const { workspace, problems } = compileWorkspace(sources);
  assert(workspace, problems.map(formatProblem).join('\n'));
  // As edge has it, which reads it from Redis.
  return JSON.parse(JSON.stringify({ ...workspace, version: 1 })) as Snapshot;
}

export function requestsOf(set: 'held-out' | 'tuning'): Labelled[] {
  const file = join(createRequire(import.meta.url).resolve('#package'), `../test/corpus/search-${set}.yaml`);
  return parse(readFileSync(file, 'utf8')) as Labelled[];
}
