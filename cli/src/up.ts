import { randomBytes } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { parse } from 'yaml';
import { generateSigningKey } from '#libs/ledger';
import { generateStorageKey } from '#libs/recording';
import { generateVaultKeys } from '#libs/vault';
import { readSources } from '#libs/workspace';
import { start as control } from '#services/control';
import { start as dispatch } from '#services/dispatch';
import { start as edge } from '#services/edge';
import { start as meter } from '#services/meter';
import { start as policy } from '#services/policy';
import { start as receipts } from '#services/receipts';

export async function up(
  dir: string,
  options: { data?: string; port?: string; adminPort?: string },
): Promise<void> {
  const data = options.data ?? join(dir, '.counterfoil');
  await mkdir(data, { recursive: true, mode: 0o700 });
  const vault = await generateVaultKeys();
  const adminToken = randomBytes(32).toString('hex');
  const env = {
    DATABASE_URL: `sqlite:${join(data, 'counterfoil.db')}`,
    COUNTERFOIL_REDIS_PREFIX: `cf-${randomBytes(4).toString('hex')}`,
    ...process.env,
    COUNTERFOIL_PORT: '0',
    COUNTERFOIL_ADMIN_TOKEN: adminToken,
    COUNTERFOIL_SERVICE_SECRET: randomBytes(32).toString('hex'),
    COUNTERFOIL_VAULT_IDENTITY: vault.identity,
    COUNTERFOIL_VAULT_RECIPIENT: vault.recipient,
    COUNTERFOIL_SIGNING_KEY: generateSigningKey(),
    COUNTERFOIL_STORAGE_KEY: generateStorageKey(),
  };
  const { url: adminUrl } = await control({ ...env, COUNTERFOIL_PORT: options.adminPort });
  await Promise.all([policy, dispatch, receipts, meter].map((start) => start(env)));
  const { url } = await edge({ ...env, COUNTERFOIL_PORT: options.port, COUNTERFOIL_CONTROL_URL: adminUrl });
  const files = await readSources(dir);
  const { workspace } = parse(files['workspace.yaml'] ?? '') as { workspace: string };
  const put = (path: string, body: object): Promise<Response> =>
    fetch(`${adminUrl}/admin/v1/workspaces/${workspace}${path}`, {
      method: 'PUT',
      headers: { authorization: `Bearer ${adminToken}` },
      body: JSON.stringify(body),
    });
  const { secrets } = (await (await put('', { files })).json()) as { secrets: string[] };
  for (const name of secrets) await put(`/secrets/${name}`, { value: process.env[name] });
  console.log(JSON.stringify({ url, adminUrl, adminToken }));
}
