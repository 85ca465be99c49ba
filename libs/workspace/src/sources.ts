import { posix } from 'node:path';
import type { Report } from './report.js';
import { parseYaml } from './yaml/parse.js';
import type { Place } from './yaml/place.js';

/**
 * The text of every file that a workspace needs, by its path relative to the folder.
 * A file that could not be read has the reason instead, under `unreadable://` and its path.
 */
export type Sources = Record<string, string>;

export const WORKSPACE_FILE = 'workspace.yaml';
export const CASE_FOLDER = 'cases';
export const UNREADABLE = 'unreadable://';
export const NO_SUCH_FILE = 'there is no such file';

export const MIB = 1024 * 1024;
export const FILE_BYTES_MAX = MIB;
export const SPEC_BYTES_MAX = 32 * MIB;

export type Source = { text: string } | { fault: string };

export function tooLarge(bytesMax: number): string {
  return `it is larger than the limit of ${bytesMax / MIB} MiB`;
}

export function sourceOf(sources: Sources, path: string, bytesMax: number): Source {
  const text = Object.hasOwn(sources, path) ? sources[path] : undefined;
  if (text === undefined) return { fault: sources[UNREADABLE + path] ?? NO_SUCH_FILE };
  if (Buffer.byteLength(text) > bytesMax) return { fault: tooLarge(bytesMax) };
  // So that a checkout on Windows compiles to the same snapshot.
  return { text: text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n') };
}

/** Every path, read or not, in an order that no file system decides. */
export function pathsOf(sources: Sources): string[] {
  return Object.keys(sources)
    .map((key) => (key.startsWith(UNREADABLE) ? key.slice(UNREADABLE.length) : key))
    .sort();
}

export function textOf(sources: Sources, file: string, report: Report): string | undefined {
  const source = sourceOf(sources, file, FILE_BYTES_MAX);
  if ('text' in source) return source.text;
  report.problems.push({ file, line: 1, column: 1, message: `cannot be read: ${source.fault}` });
  return undefined;
}

export function yamlOf(sources: Sources, file: string, report: Report): Place | undefined {
  const text = textOf(sources, file, report);
  return text === undefined ? undefined : parseYaml(file, text, report);
}

/** The key in `Sources` for a path written in `workspace.yaml`, so that `./a.yaml` and `a.yaml` are one file. */
export function sourcePathOf(written: string): string {
  return posix.normalize(written.replaceAll('\\', '/'));
}
