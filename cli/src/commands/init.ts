import { lstatSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import { Failure } from '../exit.js';
import { print, printJson, shellWord } from '../output.js';

const STARTER = ['workspace.yaml', 'shop.openapi.yaml', 'policies/shop.cedar', 'policies/shop.test.yaml'];
const SCHEMAS = ['schemas/workspace.schema.json', 'schemas/policy-tests.schema.json'];

export function register(program: Command): void {
  program
    .command('init')
    .description('write a starter workspace folder; no file is overwritten')
    .argument('[dir]', 'the folder, which is made if need be', '.')
    .option('--json', 'print one line of JSON')
    .action(init);
}

async function init(folder: string, { json }: { json?: boolean }): Promise<void> {
  const exists = (path: string): boolean => !!lstatSync(join(folder, path), { throwIfNoEntry: false });
  const files = await starterFiles();
  const taken = [...files.keys()].filter(exists);
  if (taken.length > 0) throw new Failure(`${folder} already has ${taken.join(', ')}. Nothing was written.`);
  // This one is not in the starter folder, because npm leaves it out of a package.
  if (!exists('.gitignore')) files.set('.gitignore', '# Keys, secrets and the ledger.\n.counterfoil/\n');

  // Folders come first, so that a file in the way of one stops this before anything is written.
  for (const path of files.keys()) await mkdir(dirname(join(folder, path)), { recursive: true });
  for (const [path, text] of files) await writeFile(join(folder, path), text, { flag: 'wx' });

  if (json) printJson({ folder, files: [...files.keys()] });
  else {
    const lines = [...files.keys()].map((path) => `Wrote ${join(folder, path)}`);
    const word = shellWord(folder);
    const next = [`  counterfoil policy test ${word}`, `  SHOP_TOKEN=your-token counterfoil up ${word}`];
    print([...lines, '', 'Next:', ...next].join('\n'));
  }
}

async function starterFiles(): Promise<Map<string, string>> {
  const root = dirname(createRequire(import.meta.url).resolve('#package'));
  const files = new Map<string, string>();
  for (const path of STARTER) {
    const text = await readFile(join(root, 'fixtures/starter', path), 'utf8');
    // The editor's schema line points at a copy, so that the folder works on any machine.
    files.set(path, text.replace('../../schemas/', 'schemas/'));
  }
  for (const path of SCHEMAS) files.set(path, await readFile(join(root, path), 'utf8'));
  return files;
}
