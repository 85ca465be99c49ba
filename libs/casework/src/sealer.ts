import { LRUCache } from 'lru-cache';
import { COMMAND_SEAL, Refusal, type SealedCommand } from '#libs/contracts';
import { envelopeFor, KeyRefused, type WrappingKey } from '#libs/vault';
import { commandSeedOf } from '#libs/webhooks';

const DATA_KEY_KEPT_MS = 60_000;

/** Seals a COMMAND's body, with the key that is to sign it. Only dispatch can open the result. */
export type Seal = (body: string) => string;

/** A workspace's COMMANDs share a data key for a minute: wrapping one is the dearest part of a dispatch. */
export function commandSealer(
  vaultKey: WrappingKey,
  serviceSecret: string,
): (workspace: string) => Promise<Seal> {
  const seals = new LRUCache<string, Seal>({
    max: 256,
    ttl: DATA_KEY_KEPT_MS,
    ttlAutopurge: true,
    ignoreFetchAbort: true,
    async fetchMethod(workspace) {
      const envelope = await envelopeFor(vaultKey, { workspace, name: COMMAND_SEAL }).catch(
        (error: unknown) => {
          throw error instanceof KeyRefused
            ? new Refusal('conflict', `No worker can be started: the vault key ${error.message}.`)
            : error;
        },
      );
      const signingSeed = commandSeedOf(serviceSecret, workspace);
      return (body) =>
        JSON.stringify(envelope(JSON.stringify({ signingSeed, body } satisfies SealedCommand)));
    },
  });
  return (workspace) => seals.forceFetch(workspace);
}
