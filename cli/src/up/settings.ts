import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { generateSigningKey } from '#libs/ledger';
import { generateStorageKey } from '#libs/recording';
import type { Environment, ServiceName } from '#libs/runtime';
import { generateVaultKeys } from '#libs/vault';
import { DataFile } from '../data-folder.js';
import { Failure } from '../exit.js';

const keysFile = new DataFile('keys.json', {
  COUNTERFOIL_ADMIN_TOKEN: z.string(),
  COUNTERFOIL_SERVICE_SECRET: z.string(),
  COUNTERFOIL_VAULT_IDENTITY: z.string(),
  COUNTERFOIL_VAULT_RECIPIENT: z.string(),
  COUNTERFOIL_SIGNING_KEY: z.string(),
  COUNTERFOIL_STORAGE_KEY: z.string(),
  COUNTERFOIL_REDIS_PREFIX: z.string(),
});

export type Settings = Environment & { COUNTERFOIL_ADMIN_TOKEN: string; DATABASE_URL: string };

/** Which variables a service is given. The first match decides, and no match means none. */
const HOLDERS: [RegExp, ServiceName[] | 'all'][] = [
  [/^COUNTERFOIL_(ADMIN_TOKEN|VAULT_RECIPIENT)$/, ['control']],
  [/^COUNTERFOIL_SERVICE_SECRET$/, ['edge', 'control']],
  [/^COUNTERFOIL_VAULT_IDENTITY$/, ['dispatch']],
  [/^COUNTERFOIL_VAULT_\w+$/, ['control', 'dispatch']],
  // What the SDK reads to reach KMS.
  [
    /^AWS_((DEFAULT_)?REGION|ENDPOINT_URL(_KMS|_STS)?|ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN)$/,
    ['control', 'dispatch'],
  ],
  [
    /^AWS_(PROFILE|(CONFIG|SHARED_CREDENTIALS|WEB_IDENTITY_TOKEN)_FILE|(ROLE|CONTAINER|EC2)_[A-Z_]+)$/,
    ['control', 'dispatch'],
  ],
  [/^COUNTERFOIL_((SIGNING|STORAGE)_KEY|WITNESS\w*)$/, ['receipts']],
  [/^(DATABASE_URL|PG[A-Z_]+)$/, ['receipts', 'meter', 'control']],
  // No balancer stands before these services, and they stop one after another.
  [/^COUNTERFOIL_STOP_DELAY_MS$/, []],
  [/^(COUNTERFOIL_\w+|REDIS_URL)$/, 'all'],
  [/^OTEL_\w+$/, 'all'],
  [/^(PATH|HOME|USER|TMPDIR|TZ|LANG|SSL_CERT_(FILE|DIR)|NODE_(ENV|OPTIONS|EXTRA_CA_CERTS))$/, 'all'],
];

/** The environment, over what the data folder keeps from its first use. */
export async function loadSettings(data: string, env: Environment): Promise<Settings> {
  const database = join(data, 'counterfoil.db');
  let keys = await keysFile.read(data);
  if (!keys && existsSync(database)) {
    throw new Failure(
      `${keysFile.pathIn(data)} is missing, and new keys would not open the secrets and receipts in ${database}. ` +
        'Restore the file, or give another --data.',
    );
  }
  if (!keys) await keysFile.write(data, (keys = await generateKeys()));
  const given = Object.fromEntries(Object.entries(env).filter(([, value]) => value));
  return { ...keys, DATABASE_URL: `sqlite:${database}`, ...given, COUNTERFOIL_HOST: '127.0.0.1' };
}

async function generateKeys() {
  const vault = await generateVaultKeys();
  return {
    COUNTERFOIL_ADMIN_TOKEN: randomBytes(32).toString('hex'),
    COUNTERFOIL_SERVICE_SECRET: randomBytes(32).toString('hex'),
    COUNTERFOIL_VAULT_IDENTITY: vault.identity,
    COUNTERFOIL_VAULT_RECIPIENT: vault.recipient,
    COUNTERFOIL_SIGNING_KEY: generateSigningKey(),
    COUNTERFOIL_STORAGE_KEY: generateStorageKey(),
    COUNTERFOIL_REDIS_PREFIX: `cf-${randomBytes(6).toString('hex')}`,
  };
}

/** The part of `settings` that one service should hold. */
export function settingsFor(service: ServiceName, settings: Environment): Environment {
  return Object.fromEntries(
    Object.entries(settings).filter(([name]) => {
      const holders = HOLDERS.find(([pattern]) => pattern.test(name))?.[1];
      return holders === 'all' || holders?.includes(service);
    }),
  );
}
