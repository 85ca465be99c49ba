import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { type Checkpoint, checkpointOf, decoderFor, objectIn } from '#libs/ledger';
import { Failure } from '../exit.js';

const CHECKPOINT_BYTES_MAX = 64 * 1024;

/** Each path is a checkpoint, as a note or as an export's last line, or a witness's folder of them. */
export async function readCheckpoints(paths: string[] = []): Promise<Checkpoint[]> {
  const checkpoints: Checkpoint[] = [];
  for (const path of paths)
    for (const file of await filesAt(path)) checkpoints.push(await readCheckpoint(file));
  return checkpoints.sort((a, b) => a.size - b.size);
}

async function filesAt(path: string): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const names = (await readdir(path)).filter((name) => name.endsWith('.checkpoint'));
  if (names.length === 0)
    throw new Failure(`${path} holds no .checkpoint file. Name the workspace's own folder.`);
  return names.map((name) => join(path, name));
}

async function readCheckpoint(file: string): Promise<Checkpoint> {
  const bytes = (await stat(file)).size > CHECKPOINT_BYTES_MAX ? Buffer.alloc(0) : await readFile(file);
  const text = decoderFor(bytes).decode(bytes).replaceAll('\r\n', '\n').trim();
  const inJson = objectIn(text)?.checkpoint;
  const checkpoint = checkpointOf(typeof inJson === 'string' ? inJson : `${text}\n`);
  if (checkpoint) return checkpoint;
  throw new Failure(
    `${file} is not a checkpoint. Give what "receipts checkpoint" prints, or an export's last line.`,
  );
}
