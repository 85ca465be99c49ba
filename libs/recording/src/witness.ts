import { randomUUID } from 'node:crypto';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { request } from 'undici';
import { checkpointOf } from '#libs/ledger';
import type { LedgerReader } from '#libs/sql';

const POST_TIMEOUT_MS = 10_000;

/** Somewhere outside the operator's reach that keeps checkpoints. */
export type Witness = (workspace: string, checkpoint: string) => Promise<void>;

/** `target` is an HTTP URL or a folder. */
export function witnessAt(target: string, token?: string): Witness {
  return /^https?:\/\//i.test(target)
    ? (workspace, checkpoint) => post(target, token, workspace, checkpoint)
    : (workspace, checkpoint) => save(join(target, workspace), checkpoint);
}

/** Gives a job that sends each checkpoint that the witness has not yet taken from this replica. */
export function checkpointPusher(
  reader: LedgerReader,
  witness: Witness,
  onPush: (workspace: string, error?: unknown) => void,
): () => Promise<void> {
  const taken = new Map<string, string>();
  return async () => {
    for (const { workspace, checkpoint } of await reader.heads()) {
      if (taken.get(workspace) === checkpoint) continue;
      try {
        await witness(workspace, checkpoint);
        taken.set(workspace, checkpoint);
        onPush(workspace);
      } catch (error) {
        onPush(workspace, error);
      }
    }
  };
}

async function post(url: string, token: string | undefined, workspace: string, body: string): Promise<void> {
  const response = await request(url, {
    method: 'POST',
    headers: {
      'content-type': 'text/plain; charset=utf-8',
      'counterfoil-workspace': workspace,
      authorization: token && `Bearer ${token}`,
    },
    body,
    signal: AbortSignal.timeout(POST_TIMEOUT_MS),
  });
  await response.body.dump();
  if (response.statusCode >= 300) throw new Error(`the witness answered ${response.statusCode}`);
}

// The root is in the name, so that a fork's checkpoint never replaces the one that exposes it.
async function save(folder: string, note: string): Promise<void> {
  const { size, root } = checkpointOf(note) as { size: number; root: Buffer };
  const name = `${String(size).padStart(12, '0')}-${root.toString('hex', 0, 16)}.checkpoint`;
  const draft = join(folder, `.${randomUUID()}.draft`);
  await mkdir(folder, { recursive: true });
  await writeFile(draft, note, { flush: true });
  await rename(draft, join(folder, name));
}
