export const LOCK_BYTES_MAX = 16 * 2 ** 20;
export const LOCKED_TOOLS_MAX = 2000;

/** Relative to the workspace folder. */
export function lockFileOf(connection: string): string {
  return `${connection}.lock.yaml`;
}
