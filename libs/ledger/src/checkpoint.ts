import {
  createHash,
  createPrivateKey,
  createPublicKey,
  type KeyObject,
  randomBytes,
  sign,
} from 'node:crypto';

const ED25519 = Buffer.of(1);
const PKCS8_BEFORE_SEED = Buffer.from('302e020100300506032b657004220420', 'hex');

/** An Ed25519 seed, in base64. */
export function generateSigningKey(): string {
  return randomBytes(32).toString('base64');
}

/** Signs C2SP tlog-checkpoint notes. The key's name is the log's origin. */
export class Signer {
  readonly #privateKey: KeyObject;
  readonly #typedPublicKey: Buffer;

  constructor(signingKey: string) {
    const key = Buffer.concat([PKCS8_BEFORE_SEED, Buffer.from(signingKey, 'base64')]);
    this.#privateKey = createPrivateKey({ key, format: 'der', type: 'pkcs8' });
    const publicKey = createPublicKey(this.#privateKey).export({ format: 'der', type: 'spki' }).subarray(-32);
    this.#typedPublicKey = Buffer.concat([ED25519, publicKey]);
  }

  /** The C2SP signed-note verifier key. */
  vkey(origin: string): string {
    return `${origin}+${this.#keyId(origin).toString('hex')}+${this.#typedPublicKey.toString('base64')}`;
  }

  checkpoint(origin: string, size: number, root: Buffer): string {
    const text = `${origin}\n${size}\n${root.toString('base64')}\n`;
    const signature = Buffer.concat([this.#keyId(origin), sign(null, Buffer.from(text), this.#privateKey)]);
    return `${text}\n\u2014 ${origin} ${signature.toString('base64')}\n`;
  }

  #keyId(origin: string): Buffer {
    return createHash('sha256').update(`${origin}\n`).update(this.#typedPublicKey).digest().subarray(0, 4);
  }
}
