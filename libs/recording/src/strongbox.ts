import assert from 'node:assert/strict';
import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import type { Logger } from '#libs/contracts';
import { digestOf, SALT_BYTES } from '#libs/ledger';

const FORMAT = 1;
const IV_BYTES = 12;
const TAG_BYTES = 16;

export interface Place {
  workspace: string;
  receiptId: string;
}

/** A result kept for replay, a response kept for an effect's checks, or a vendor's event. */
type Purpose = 'result' | 'response' | 'event';

export interface StoredArguments {
  /** Base64. */
  salt: string;
  /** JSON text, exactly as policy saw it. */
  arguments: string;
}

/** 32 bytes, in base64. */
export function generateStorageKey(): string {
  return randomBytes(32).toString('base64');
}

/**
 * Encrypts what is kept beside the ledger. A box is a format byte, an IV, AES-256-GCM ciphertext and its tag.
 * One that this key does not open gives nothing: to throw would keep its message on `outcomes` for ever.
 */
export class Strongbox {
  readonly #key: Buffer;

  constructor(
    storageKey: string,
    private readonly log?: Logger,
  ) {
    this.#key = Buffer.from(storageKey, 'base64');
  }

  /** The salt is derived, so every entry about a call, on any replica, has the same digest. */
  sealArguments(place: Place, text: string): { digest: string; sealed: Buffer } {
    const salt = this.#derive('salt', place).subarray(0, SALT_BYTES);
    const digest = digestOf(salt, text);
    return { digest, sealed: this.#seal('arguments', place, Buffer.concat([salt, Buffer.from(text)])) };
  }

  openArguments(place: Place, box: Buffer): StoredArguments | undefined {
    const bytes = this.#open('arguments', place, box);
    return (
      bytes && {
        salt: bytes.subarray(0, SALT_BYTES).toString('base64'),
        arguments: bytes.subarray(SALT_BYTES).toString(),
      }
    );
  }

  seal(purpose: Purpose, place: Place, text: string): Buffer {
    return this.#seal(purpose, place, Buffer.from(text));
  }

  open(purpose: Purpose, place: Place, box: Buffer): string | undefined {
    return this.#open(purpose, place, box)?.toString();
  }

  // A key for each box binds it to its place, and keeps random IVs far from their birthday bound.
  #derive(purpose: string, { workspace, receiptId }: Place): Buffer {
    return createHmac('sha256', this.#key)
      .update(`counterfoil/${purpose}/${workspace}/${receiptId}`)
      .digest();
  }

  #seal(purpose: string, place: Place, bytes: Buffer): Buffer {
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.#derive(purpose, place), iv);
    return Buffer.concat([Buffer.of(FORMAT), iv, cipher.update(bytes), cipher.final(), cipher.getAuthTag()]);
  }

  #open(purpose: string, place: Place, box: Buffer): Buffer | undefined {
    assert.equal(box[0], FORMAT, 'this box was written by a later release');
    const decipher = createDecipheriv(
      'aes-256-gcm',
      this.#derive(purpose, place),
      box.subarray(1, 1 + IV_BYTES),
    );
    decipher.setAuthTag(box.subarray(-TAG_BYTES));
    try {
      return Buffer.concat([decipher.update(box.subarray(1 + IV_BYTES, -TAG_BYTES)), decipher.final()]);
    } catch {
      const { workspace, receiptId } = place;
      this.log?.error(
        { workspace, receiptId, purpose },
        'COUNTERFOIL_STORAGE_KEY does not open what was stored',
      );
      return undefined;
    }
  }
}
