import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Undo } from '../up/undo.js';

const BUNDLED = join(createRequire(import.meta.url).resolve('#package'), '../fixtures/shop');
const BUNDLED_URL = 'http://127.0.0.1:9000';

/** Copies the bundled workspace to a temporary folder, and points it at the running shop. */
export async function copyWorkspace(shopUrl: string, undo: Undo): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'counterfoil-demo-'));
  undo.add(() => rm(folder, { recursive: true, force: true }));
  // Someone may have run `up` on the original.
  await cp(BUNDLED, folder, { recursive: true, filter: (path) => path !== join(BUNDLED, '.counterfoil') });
  const file = join(folder, 'workspace.yaml');
  await writeFile(file, (await readFile(file, 'utf8')).replaceAll(BUNDLED_URL, shopUrl));
  return folder;
}
