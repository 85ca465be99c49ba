import { realpath } from 'node:fs/promises';
import { isAbsolute, relative, resolve } from 'node:path';
import { filesNamedIn } from '#libs/openapi';
import { type Read, readText } from './read-text.js';
import { MIB, sourcePathOf, SPEC_BYTES_MAX } from './sources.js';
import { referenceRootOf, refusalOf, SPEC_FILES_MAX } from './spec-files.js';

const TOO_MUCH = `the spec has more than ${SPEC_FILES_MAX} files, or ${SPEC_BYTES_MAX / MIB} MiB in all`;

/** A spec and the files that it refers to, by their paths from `folder`. A refused file is never opened. */
export async function readSpecFiles(folder: string, spec: string): Promise<Map<string, Read>> {
  const root = referenceRootOf(spec);
  const files = new Map<string, Read>();
  const wanted = new Set([spec]);
  let room = SPEC_BYTES_MAX;
  for (const path of wanted) {
    const file = resolve(folder, path);
    const isPastLimit = files.size >= SPEC_FILES_MAX || room < 0;
    const fault = isPastLimit ? TOO_MUCH : path !== spec && (await linkFaultOf(resolve(folder, root), file));
    const source = fault ? { fault } : await readText(file, SPEC_BYTES_MAX);
    if ('text' in source) room -= Buffer.byteLength(source.text);
    files.set(path, room < 0 ? { fault: TOO_MUCH } : source);
    if (room < 0 || !('text' in source)) continue;
    for (const named of filesNamedIn(source.text, path)) {
      if (wanted.size < 2 * SPEC_FILES_MAX && !refusalOf(named, root)) wanted.add(named);
    }
  }
  return files;
}

// An archive from a vendor can hold a link to any file.
async function linkFaultOf(root: string, file: string): Promise<string | undefined> {
  const real = await realpath(file).catch(() => undefined);
  // Reading it gives the cause.
  if (real === undefined) return undefined;
  const path = relative(await realpath(root), real);
  // A Kubernetes volume links each file into a folder such as `..2026_01_01`.
  const inside = sourcePathOf(path).replace(/^\.\.\d[\d_.]*\//, '');
  const fault = isAbsolute(path) ? 'it is outside the folder' : refusalOf(inside, '.');
  return (
    fault &&
    `it is a link to another file, and ${fault.replace(/^its/, "that one's").replace(/^it/, 'that one')}`
  );
}
