import assert from 'node:assert/strict';
import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { addConnector } from '../connectors-add.js';
import { formatReport } from '../report.js';
import type { Undo } from '../up/undo.js';

const BUNDLED = join(createRequire(import.meta.url).resolve('#package'), '../fixtures/shop');
const BUNDLED_URL = 'http://127.0.0.1:9000';
const BUNDLED_PROVIDER_URL = 'http://127.0.0.1:9002';

/** Copies the bundled workspace to a temporary folder, points it at the running vendors, and adds the Stripe pack. */
export async function copyWorkspace(
  urls: Record<'shop' | 'provider' | 'stripe', string>,
  undo: Undo,
): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'counterfoil-demo-'));
  undo.add(() => rm(folder, { recursive: true, force: true }));
  // Someone may have run `up` on the original.
  await cp(BUNDLED, folder, { recursive: true, filter: (path) => path !== join(BUNDLED, '.counterfoil') });
  const file = join(folder, 'workspace.yaml');
  const text = await readFile(file, 'utf8');
  const pointed = text.replaceAll(BUNDLED_URL, urls.shop).replaceAll(BUNDLED_PROVIDER_URL, urls.provider);
  await writeFile(file, pointed);
  const added = await addConnector('stripe', { dir: folder, baseUrl: urls.stripe, allowPrivate: true });
  assert(added.workspace, formatReport(added));
  return folder;
}
