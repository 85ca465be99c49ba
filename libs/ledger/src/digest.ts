import { createHash } from 'node:crypto';

/** Fixed, or bytes could pass between the salt and the arguments with the digest unchanged. */
export const SALT_BYTES = 16;

/** How an entry names what is kept outside it: a salt and arguments, or a compiled workspace. */
export function digestOf(...parts: (Buffer | string)[]): string {
  return `sha256:${parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest('hex')}`;
}
