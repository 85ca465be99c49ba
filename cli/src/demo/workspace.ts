import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Undo } from '../up/undo.js';

const BUNDLED = join(createRequire(import.meta.url).resolve('#package'), '../fixtures/shop');
const BUNDLED_URL = 'http://127.0.0.1:9000';
const BUNDLED_PROVIDER_URL = 'http://127.0.0.1:9002';

/** Copies the bundled workspace to a temporary folder, and points it at the running shop and provider. */
export async function copyWorkspace(shopUrl: string, providerUrl: string, undo: Undo): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'counterfoil-demo-'));
  undo.add(() => rm(folder, { recursive: true, force: true }));
  // Someone may have run `up` on the original.
  await cp(BUNDLED, folder, { recursive: true, filter: (path) => path !== join(BUNDLED, '.counterfoil') });
  const file = join(folder, 'workspace.yaml');
  const text = await readFile(file, 'utf8');
  await writeFile(file, text.replaceAll(BUNDLED_URL, shopUrl).replaceAll(BUNDLED_PROVIDER_URL, providerUrl));
  return folder;
}
