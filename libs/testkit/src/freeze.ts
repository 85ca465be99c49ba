import SQLite from 'better-sqlite3';

/**
 * Runs `work` while these processes stand still. They are stopped between two transactions: one that
 * held SQLite's write lock would stop every other service with it.
 */
export async function whileFrozen<T>(
  pids: number[],
  databaseUrl: string,
  work: () => Promise<T>,
): Promise<T> {
  const path = /^sqlite:(.*)/.exec(databaseUrl)?.[1];
  const lock = path ? new SQLite(path, { fileMustExist: true, timeout: 30_000 }) : undefined;
  try {
    try {
      lock?.exec('BEGIN IMMEDIATE');
      for (const pid of pids) process.kill(pid, 'SIGSTOP');
    } finally {
      lock?.close();
    }
    return await work();
  } finally {
    for (const pid of pids) process.kill(pid, 'SIGCONT');
  }
}
