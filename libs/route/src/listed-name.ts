import { createHash } from 'node:crypto';

const LENGTH_MAX = 64;
const DIGEST_LENGTH = 8;
// A plain name that ended like this could be another tool's listed name.
const ENDS_IN_DIGEST = new RegExp(`_[0-9a-f]{${DIGEST_LENGTH}}$`);

/**
 * The name that `tools/list` shows. It depends on the identity alone, so it never changes as other
 * tools come and go. Where the plain spelling would lose something, a digest tells identities apart.
 */
export function listedNameOf(connection: string, upstreamName: string): string {
  const plain = `${connection}__${upstreamName}`;
  const splitsBack = plain.indexOf('__') === connection.length;
  const legal = plain.length <= LENGTH_MAX && /^[\w-]+$/.test(plain);
  if (legal && splitsBack && !ENDS_IN_DIGEST.test(plain)) return plain;
  const digest = createHash('sha256').update(`${connection}.${upstreamName}`).digest('hex');
  return `${plain.replace(/[^\w-]/g, '_').slice(0, LENGTH_MAX - DIGEST_LENGTH - 1)}_${digest.slice(0, DIGEST_LENGTH)}`;
}
