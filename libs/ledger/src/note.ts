import { createHash, createPublicKey, type KeyObject, randomBytes, sign, verify } from 'node:crypto';
import { ed25519KeyOf } from '#libs/contracts';

// C2SP signed notes, with Ed25519. A key's name is the log's origin.

const ED25519 = Buffer.of(1);
const KEY_ID_BYTES = 4;
const SPKI_BEFORE_KEY = Buffer.from('302a300506032b6570032100', 'hex');
const SIGNATURES_MAX = 100;

/** An Ed25519 seed, in base64. */
export function generateSigningKey(): string {
  return randomBytes(32).toString('base64');
}

export class Signer {
  readonly #privateKey: KeyObject;
  readonly #typedPublicKey: Buffer;

  constructor(signingKey: string) {
    this.#privateKey = ed25519KeyOf(Buffer.from(signingKey, 'base64'));
    const publicKey = createPublicKey(this.#privateKey).export({ format: 'der', type: 'spki' }).subarray(-32);
    this.#typedPublicKey = Buffer.concat([ED25519, publicKey]);
  }

  /** The verifier key, which is public. */
  vkey(origin: string): string {
    return vkeyOf(origin, this.#typedPublicKey);
  }

  /** Whether `vkey` is this key, under whatever origin. */
  owns(vkey: string): boolean {
    return vkey.endsWith(`+${this.#typedPublicKey.toString('base64')}`);
  }

  /** `text` ends with a line feed. */
  note(origin: string, text: string): string {
    const signature = sign(null, Buffer.from(text), this.#privateKey);
    const stamp = Buffer.concat([keyIdOf(origin, this.#typedPublicKey), signature]);
    return `${text}\n\u2014 ${origin} ${stamp.toString('base64')}\n`;
  }
}

export class Verifier {
  private constructor(
    readonly vkey: string,
    readonly origin: string,
    private readonly keyId: Buffer,
    private readonly publicKey: KeyObject,
  ) {}

  /** Nothing, unless `vkey` is a verifier key whose id matches its name and key. */
  static of(vkey: string): Verifier | undefined {
    const [, origin, encoded] = /^([^\s+]+)\+[0-9a-f]{8}\+([A-Za-z0-9+/]{44})$/.exec(vkey) ?? [];
    if (origin === undefined || encoded === undefined) return undefined;
    const typed = Buffer.from(encoded, 'base64');
    if (typed[0] !== ED25519[0] || vkeyOf(origin, typed) !== vkey) return undefined;
    const key = Buffer.concat([SPKI_BEFORE_KEY, typed.subarray(1)]);
    const publicKey = createPublicKey({ key, format: 'der', type: 'spki' });
    return new Verifier(vkey, origin, keyIdOf(origin, typed), publicKey);
  }

  /** Signatures by other keys, such as a witness's, are passed over. */
  signed(note: string): boolean {
    const text = textOf(note);
    const lines = note.slice(text.length + 1).split('\n', SIGNATURES_MAX);
    const lead = `\u2014 ${this.origin} `;
    return lines.some((line) => {
      const stamp = line.startsWith(lead) ? fromBase64(line.slice(lead.length)) : undefined;
      return (
        stamp?.subarray(0, KEY_ID_BYTES).equals(this.keyId) &&
        verify(null, Buffer.from(text), this.publicKey, stamp.subarray(KEY_ID_BYTES))
      );
    });
  }
}

/** What a note's signatures cover: all before its last empty line. */
export function textOf(note: string): string {
  return note.slice(0, note.lastIndexOf('\n\n') + 1);
}

/** Node's decoder skips what it does not understand, which would let a changed byte pass. */
export function fromBase64(text: string): Buffer | undefined {
  const bytes = Buffer.from(text, 'base64');
  return bytes.toString('base64') === text ? bytes : undefined;
}

function vkeyOf(origin: string, typedPublicKey: Buffer): string {
  return `${origin}+${keyIdOf(origin, typedPublicKey).toString('hex')}+${typedPublicKey.toString('base64')}`;
}

function keyIdOf(origin: string, typedPublicKey: Buffer): Buffer {
  return createHash('sha256').update(`${origin}\n`).update(typedPublicKey).digest().subarray(0, KEY_ID_BYTES);
}
