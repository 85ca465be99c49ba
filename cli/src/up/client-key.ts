import { hkdfSync } from 'node:crypto';
import { compactDecrypt, CompactEncrypt } from 'jose';
import { z } from 'zod';
import { DataFile } from '../data-folder.js';
import type { LocalGateway } from './gateway.js';

const clientKeyFile = new DataFile('client-key.json', { id: z.string(), sealed: z.string() });

export interface ClientKey {
  agent: string;
  key: string;
}

/**
 * The key that `up` prints. It is the same on every start, so a client is set up once. It rests
 * encrypted under the admin token, whose holder could make keys anyway.
 */
export async function clientKeyOf({ admin, applied, data }: LocalGateway): Promise<ClientKey | undefined> {
  const workspace = admin.within(applied.workspace);
  const wrapping = new Uint8Array(hkdfSync('sha256', admin.token, '', 'counterfoil client key', 32));
  const kept = await clientKeyFile.read(data);
  const { keys } = await workspace.get<{ keys: { id: string; agent: string; revokedAt?: string }[] }>([
    'keys',
  ]);
  const live = keys.find(({ id, revokedAt }) => id === kept?.id && !revokedAt);
  if (kept && live) {
    const opened = await compactDecrypt(kept.sealed, wrapping).catch(() => undefined);
    if (opened && applied.agents.includes(live.agent))
      return { agent: live.agent, key: Buffer.from(opened.plaintext).toString() };
    await workspace.send('DELETE', ['keys', live.id]);
  }
  const [agent] = applied.agents;
  if (agent === undefined) return undefined;
  const { id, key } = await workspace.send<{ id: string; key: string }>('POST', ['keys'], { agent });
  const sealed = await new CompactEncrypt(Buffer.from(key))
    .setProtectedHeader({ alg: 'dir', enc: 'A256GCM' })
    .encrypt(wrapping);
  await clientKeyFile.write(data, { id, sealed });
  return { agent, key };
}
