// Writes the JSON Schemas of the files that people write, and of the messages on the streams.
// Usage: node scripts/write-schemas.js [FOLDER]
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import * as contracts from '#libs/contracts';
import { CaseFile, LockFile, PolicyTestFile, WorkspaceFile } from '#libs/workspace';

const folder = process.argv[2] ?? join(import.meta.dirname, '../schemas');

/**
 * @param {string} name
 * @param {string} title
 * @param {z.ZodType} schema
 */
async function write(name, title, schema) {
  // Draft 7 is the one that every editor reads.
  const { $schema, ...body } = z.toJSONSchema(schema, { target: 'draft-7', io: 'input' });
  const path = join(folder, `${name}.schema.json`);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, `${JSON.stringify({ $schema, title, ...body }, null, 2)}\n`);
}

await write('workspace', 'Counterfoil workspace.yaml', WorkspaceFile);
await write('lock', 'Counterfoil lock file', LockFile);
await write('case', 'Counterfoil case definition', CaseFile);
await write('policy-tests', 'Counterfoil policy tests', PolicyTestFile);
for (const [name, value] of Object.entries(contracts)) {
  if (!name.endsWith('Message') || !(value instanceof z.ZodType)) continue;
  const kind = name
    .slice(0, -'Message'.length)
    .replace(/\B[A-Z]/g, '-$&')
    .toLowerCase();
  await write(`wire/${kind}`, `Counterfoil ${kind} message`, value);
}
