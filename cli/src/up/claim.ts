import { chmod, mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import SQLite from 'better-sqlite3';
import { messageOf } from '#libs/contracts';
import { codeOf, Failure } from '../exit.js';

/** Makes the data folder if need be, and keeps any other `up` out of it. Gives the way to let go. */
export async function claimDataFolder(data: string): Promise<() => void> {
  try {
    await mkdir(data, { recursive: true, mode: 0o700 });
    // A folder that holds other things is not ours to close off, or to hide from git.
    if ((await readdir(data)).length === 0) {
      await chmod(data, 0o700);
      await writeFile(join(data, '.gitignore'), '*\n');
    }
    // Node has no file locks of its own. SQLite takes the kernel's, which ends with the process.
    const lock = new SQLite(join(data, 'up.lock'), { timeout: 0 });
    lock.exec('pragma journal_mode = memory; begin exclusive');
    return () => lock.close();
  } catch (error) {
    throw new Failure(
      codeOf(error) === 'SQLITE_BUSY'
        ? `Another "counterfoil up" is using ${data}. Stop it, or give this one another --data.`
        : `Cannot use the data folder ${data}: ${messageOf(error)}`,
    );
  }
}
