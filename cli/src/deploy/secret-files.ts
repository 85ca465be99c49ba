import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { chmod, link, mkdir, open, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { z } from 'zod';
import { generateSigningKey } from '#libs/ledger';
import { generateStorageKey } from '#libs/recording';
import { generateVaultKeys } from '#libs/vault';
import { DataFile } from '../data-folder.js';
import { codeOf, Failure } from '../exit.js';
import { shellWord } from '../output.js';
import { RING_ORDER } from '../services.js';
import { settingsFor } from '../up/settings.js';

export interface SecretFile {
  path: string;
  isNew: boolean;
}

type Values = Partial<Record<string, string>>;

const composeFile = new DataFile('secrets.json', { values: z.record(z.string(), z.string()) });

const random = (): string => randomBytes(32).toString('hex');

/** New values, in groups that are made and replaced together. */
async function generate() {
  const [vault, redis, postgres] = [await generateVaultKeys(), random(), random()];
  return {
    admin: { COUNTERFOIL_ADMIN_TOKEN: random() },
    service: { COUNTERFOIL_SERVICE_SECRET: random() },
    vault: { COUNTERFOIL_VAULT_IDENTITY: vault.identity, COUNTERFOIL_VAULT_RECIPIENT: vault.recipient },
    ledger: { COUNTERFOIL_SIGNING_KEY: generateSigningKey(), COUNTERFOIL_STORAGE_KEY: generateStorageKey() },
    redis: { REDIS_URL: `redis://:${redis}@redis:6379`, REDIS_PASSWORD: redis },
    database: {
      DATABASE_URL: `postgres://counterfoil:${postgres}@postgres:5432/counterfoil`,
      POSTGRES_PASSWORD: postgres,
    },
  };
}

/** A Secret for each group. A pod is given single keys of these. */
export async function writeForKubernetes(
  folder: string,
  { withStores }: { withStores?: boolean },
): Promise<SecretFile[]> {
  const { redis, database, ...keys } = await generate();
  // KEDA dials from another namespace.
  const stores = { redis: { ...redis, REDIS_ADDRESS: 'redis.counterfoil.svc:6379' }, database };
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const files: SecretFile[] = [];
  for (const [group, stringData] of Object.entries({ ...keys, ...(withStores && stores) })) {
    const name = `counterfoil-${group}`;
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData };
    // Kubernetes reads YAML 1.1, in which more bare words are numbers.
    const text = stringify(secret, {
      defaultStringType: 'QUOTE_SINGLE',
      defaultKeyType: 'PLAIN',
      lineWidth: 0,
    });
    files.push(await writeOnce(join(folder, `${name}.yaml`), text, 0o600));
  }
  return files;
}

/** Every value in `secrets.json`, and below it a folder for each container with that container's share. */
export async function writeForCompose(folder: string): Promise<SecretFile[]> {
  const path = composeFile.pathIn(folder);
  const values: Values = {
    ...Object.fromEntries(Object.values(await generate()).flatMap((group) => Object.entries(group))),
    SHOP_TOKEN: random(),
    PROVIDER_KEY: random(),
  };
  if (!existsSync(path) && Object.keys(sharesOf(values)).some((name) => existsSync(join(folder, name))))
    throw new Failure(`${path} is missing, and new values would not match those in use. Restore the file.`);
  await mkdir(folder, { recursive: true });
  // The containers run as several users, so each share is open to whoever can reach it.
  await chmod(folder, 0o700);
  const files = [await writeOnce(path, `${JSON.stringify({ format: 1, values }, null, 2)}\n`, 0o600)];
  for (const [name, text] of Object.entries(sharesOf((await composeFile.read(folder))?.values ?? values))) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    files.push(await writeOnce(join(folder, name), text, 0o644));
  }
  return files;
}

function sharesOf(values: Values): Record<string, string> {
  const {
    COUNTERFOIL_ADMIN_TOKEN,
    SHOP_TOKEN = '',
    PROVIDER_KEY = '',
    REDIS_PASSWORD = '',
    POSTGRES_PASSWORD = '',
  } = values;
  const envFile = (variables: Values): string =>
    Object.entries(variables)
      .map(([name, value = '']) => `${name}=${shellWord(value)}\n`)
      .join('');
  return {
    ...Object.fromEntries(
      RING_ORDER.map((service) => [`${service}/env`, envFile(settingsFor(service, values))]),
    ),
    'redis/redis.conf': `requirepass ${REDIS_PASSWORD}\n`,
    'redis/password': REDIS_PASSWORD,
    'postgres/password': POSTGRES_PASSWORD,
    'vendor/env': envFile({ SHOP_TOKEN, PROVIDER_KEY }),
    'admin/env': envFile({ COUNTERFOIL_ADMIN_TOKEN }),
    'admin/vendor/SHOP_TOKEN': SHOP_TOKEN,
    'admin/vendor/PROVIDER_KEY': PROVIDER_KEY,
  };
}

/** A file appears whole or not at all, and one that exists stays, even if two runs race. */
async function writeOnce(path: string, text: string, mode: number): Promise<SecretFile> {
  const draft = join(dirname(path), `.${randomBytes(8).toString('hex')}.new`);
  const file = await open(draft, 'wx', mode);
  try {
    await file.writeFile(text);
    await file.sync();
    await link(draft, path);
    const folder = await open(dirname(path));
    await folder.sync().finally(() => folder.close());
    return { path, isNew: true };
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return { path, isNew: false };
    throw error;
  } finally {
    await file.close();
    await rm(draft);
  }
}
