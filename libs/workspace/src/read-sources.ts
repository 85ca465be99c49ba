import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { LOCK_BYTES_MAX, lockFileOf } from '#libs/lock';
import { lockableNamesOf } from './lock/lockable.js';
import { isCaseFile } from './cases.js';
import { hidesPolicy, isDropping, POLICY_FOLDER, roleOf } from './policy-files.js';
import { readSpecFiles } from './read-spec-files.js';
import { readText } from './read-text.js';
import { Report } from './report.js';
import {
  CASE_FOLDER,
  FILE_BYTES_MAX,
  type Source,
  sourcePathOf,
  type Sources,
  UNREADABLE,
  WORKSPACE_FILE,
  yamlOf,
} from './sources.js';
import type { Place } from './yaml/place.js';

const FOLDER_ENTRIES_MAX = 2000;

/**
 * Reads a workspace folder, with `draft` in place of its `workspace.yaml` if given.
 * Throws only where the folder, its `workspace.yaml`, `policies` or `cases` is out of reach.
 */
export async function readSources(folder: string, draft?: string): Promise<Sources> {
  const main =
    draft === undefined ? await readText(join(folder, WORKSPACE_FILE), FILE_BYTES_MAX) : { text: draft };
  if ('fault' in main && main.io)
    throw new Error(`Cannot read ${join(folder, WORKSPACE_FILE)}: ${main.fault}.`);
  const entries = [entryOf(WORKSPACE_FILE, main)];

  const connections = yamlOf(Object.fromEntries(entries), WORKSPACE_FILE, new Report())?.at('connections');
  for (const path of connections ? lockableNamesOf(connections).map(lockFileOf) : [])
    entries.push(entryOf(path, await readText(join(folder, path), LOCK_BYTES_MAX)));
  for (const spec of specPathsOf(connections)) {
    for (const [path, source] of await readSpecFiles(folder, spec)) entries.push(entryOf(path, source));
  }

  const top = (await readdir(folder)).filter((name) => !isDropping(name)).sort();
  const inside = top.includes(POLICY_FOLDER) ? await policyPathsOf(folder) : [];
  for (const path of [...top.filter((name) => roleOf(name) === 'stray'), ...inside]) {
    const source = await readText(join(folder, path), FILE_BYTES_MAX);
    if (roleOf(path) !== 'other' || ('text' in source ? hidesPolicy(path, source.text) : source.io))
      entries.push(entryOf(path, source));
  }
  for (const path of top.includes(CASE_FOLDER) ? await casePathsOf(folder) : [])
    entries.push(entryOf(path, await readText(join(folder, path), FILE_BYTES_MAX)));
  return Object.fromEntries(entries);
}

async function casePathsOf(folder: string): Promise<string[]> {
  const inside = join(folder, CASE_FOLDER);
  const names = (await stat(inside)).isDirectory() ? await readdir(inside) : [];
  if (names.length > FOLDER_ENTRIES_MAX)
    throw new Error(`${inside} holds more than ${FOLDER_ENTRIES_MAX} entries.`);
  const paths = names.filter((name) => !isDropping(name)).map((name) => `${CASE_FOLDER}/${name}`);
  return paths.filter(isCaseFile).sort();
}

function entryOf(path: string, source: Source): [string, string] {
  return 'text' in source ? [path, source.text] : [UNREADABLE + path, source.fault];
}

function specPathsOf(connections: Place | undefined): Set<string> {
  const written = connections?.keys.map((name) => connections.at(name, 'spec').value) ?? [];
  return new Set(written.filter((spec) => typeof spec === 'string').map(sourcePathOf));
}

/** Subfolders are walked too, links included, so that a policy in one is reported and not lost. */
async function policyPathsOf(folder: string): Promise<string[]> {
  const files: string[] = [];
  const folders = [POLICY_FOLDER];
  for (const parent of folders) {
    for (const name of (await readdir(join(folder, parent))).sort()) {
      if (isDropping(name)) continue;
      const path = `${parent}/${name}`;
      // A link that leads nowhere counts as a file, and reading it gives the cause.
      const stats = await stat(join(folder, path)).catch(() => undefined);
      (stats?.isDirectory() ? folders : files).push(path);
      if (files.length + folders.length > FOLDER_ENTRIES_MAX)
        throw new Error(`${join(folder, POLICY_FOLDER)} holds more than ${FOLDER_ENTRIES_MAX} entries.`);
    }
  }
  return files;
}
