import { chmod, mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '#libs/contracts';
import { codeOf, Failure } from '../exit.js';
import { lockFile } from '../file-lock.js';

/** Makes the data folder if need be, and keeps any other `up` out of it. Gives the way to let go. */
export async function claimDataFolder(data: string): Promise<() => void> {
  try {
    await mkdir(data, { recursive: true, mode: 0o700 });
    // A folder that holds other things is not ours to close off, or to hide from git.
    if ((await readdir(data)).length === 0) {
      await chmod(data, 0o700);
      await writeFile(join(data, '.gitignore'), '*\n');
    }
    return lockFile(join(data, 'up.lock'), 0);
  } catch (error) {
    throw new Failure(
      codeOf(error) === 'SQLITE_BUSY'
        ? `Another "counterfoil up" is using ${data}. Stop it, or give this one another --data.`
        : `Cannot use the data folder ${data}: ${messageOf(error)}`,
    );
  }
}
