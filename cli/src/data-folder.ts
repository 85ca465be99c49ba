import { open, readFile, rename } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { codeOf, Failure } from './exit.js';

/** The data folder of `up`: the one given, or else the one inside the workspace folder. */
export function dataFolderOf(folder: string, given?: string): string {
  return resolve(given ?? join(folder, '.counterfoil'));
}

/** A versioned JSON file in the data folder, which only its owner can read. */
export class DataFile<Shape extends z.ZodRawShape> {
  private readonly schema: z.ZodObject<Shape>;

  constructor(
    private readonly name: string,
    shape: Shape,
  ) {
    this.schema = z.object(shape);
  }

  pathIn(data: string): string {
    return join(data, this.name);
  }

  async read(data: string): Promise<z.infer<z.ZodObject<Shape>> | undefined> {
    const path = this.pathIn(data);
    const damaged = new Failure(`${path} is damaged. Restore it from a backup.`);
    let stored: { format?: unknown } | null;
    try {
      stored = JSON.parse(await readFile(path, 'utf8')) as typeof stored;
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return undefined;
      // The parser's message quotes the file.
      throw error instanceof SyntaxError ? damaged : error;
    }
    if (Number(stored?.format) > 1)
      throw new Failure(`${path} was written by a later release of Counterfoil.`);
    const parsed = this.schema.safeParse(stored);
    if (!parsed.success) throw damaged;
    return parsed.data;
  }

  /** A crash leaves the old content or the new, never a part. */
  async write(data: string, content: z.infer<z.ZodObject<Shape>>): Promise<void> {
    const path = this.pathIn(data);
    const file = await open(`${path}.new`, 'w', 0o600);
    await file.writeFile(`${JSON.stringify({ format: 1, ...content }, null, 2)}\n`);
    await file.sync().finally(() => file.close());
    await rename(`${path}.new`, path);
    const folder = await open(dirname(path));
    await folder.sync().finally(() => folder.close());
  }
}

/** How the other commands find a running `up`. */
export const runningFile = new DataFile('running.json', {
  pid: z.int().positive(),
  adminUrl: z.string(),
  adminToken: z.string(),
  workspace: z.string(),
});
