import SQLite from 'better-sqlite3';

/** Keeps other processes out, and gives the way to let go. Throws `SQLITE_BUSY` once it has waited `waitMs`. */
export function lockFile(path: string, waitMs: number): () => void {
  // Node has no file locks of its own. SQLite takes the kernel's, which ends with the process.
  const lock = new SQLite(path, { timeout: waitMs });
  lock.exec('pragma journal_mode = memory; begin exclusive');
  return () => lock.close();
}
