import { readFile, stat } from 'node:fs/promises';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { messageOf } from '#libs/contracts';
import { NO_SUCH_FILE, type Source, tooLarge } from './sources.js';

const FAULTS: Record<string, string> = {
  ENOENT: NO_SUCH_FILE,
  ENOTDIR: NO_SUCH_FILE,
  EACCES: 'permission is denied',
  ELOOP: 'its symbolic links form a loop',
  ERR_INVALID_ARG_VALUE: 'that is not a file name',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text; save it as UTF-8',
  Z_DATA_ERROR: 'its name ends in .gz, but it is not valid gzip',
  Z_BUF_ERROR: 'its gzip data is cut short',
};

/** `io` marks a fault in reaching the file, as against one in what it holds. */
export type Read = Source & { io?: boolean };

export async function readText(path: string, bytesMax: number): Promise<Read> {
  try {
    const stats = await stat(path);
    // A pipe or a device might never end.
    if (!stats.isFile()) return { fault: 'it is not a regular file', io: true };
    if (stats.size > bytesMax) return { fault: tooLarge(bytesMax) };
    const stored = await readFile(path);
    const bytes = /\.gz$/i.test(path)
      ? await promisify(gunzip)(stored, { maxOutputLength: bytesMax })
      : stored;
    // A mangled letter in a forbid would match nothing, so bad bytes are refused.
    return { text: new TextDecoder('utf-8', { fatal: true }).decode(bytes) };
  } catch (error) {
    const { code = '', syscall } = error as NodeJS.ErrnoException;
    if (code === 'ERR_BUFFER_TOO_LARGE') return { fault: tooLarge(bytesMax) };
    return { fault: FAULTS[code] ?? messageOf(error), io: syscall !== undefined };
  }
}
