import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { formatProblem, type Listing, type ToolChange } from '#libs/contracts';
import { changesBetween, lockFileOf, writeLock } from '#libs/lock';
import { lockIn, type Sources } from '#libs/workspace';
import { EXIT, Failure } from '../exit.js';

export interface Frozen {
  connection: string;
  file: string;
  tools: number;
  /** There was no lock file before. */
  created: boolean;
  changes: ToolChange[];
  skipped: Listing['skipped'];
}

/** Writes a connection's lock file, unless the one in `sources` already holds the same tools. */
export async function freeze(
  folder: string,
  sources: Sources,
  connection: string,
  { tools, skipped }: Listing,
): Promise<Frozen> {
  const name = lockFileOf(connection);
  const file = join(folder, name);
  const { lock } = lockIn(sources, connection);
  const changes = changesBetween(lock?.tools ?? [], tools);
  if (!lock || changes.length > 0) {
    const text = writeLock(tools, lock);
    const [problem] = lockIn({ [name]: text }, connection).problems;
    if (problem)
      throw new Failure(
        `The tools of ${connection} do not fit in a lock file: ${formatProblem(problem)}`,
        EXIT.invalid,
      );
    // A running "up" must never read half of it.
    const draft = `${file}.${process.pid}.tmp`;
    await writeFile(draft, text);
    await rename(draft, file);
  }
  return { connection, file, tools: tools.length, created: !lock, changes, skipped };
}

export function skippedLines({ connection, skipped }: Frozen): string[] {
  return skipped.map(({ name, reason }) => `warning: "${name}" of ${connection} is left out: ${reason}.`);
}
