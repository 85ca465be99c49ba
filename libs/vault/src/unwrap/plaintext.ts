/** An unwrapped secret. It cannot be printed or serialised: only `reveal` gives it up. */
export class Plaintext {
  readonly #secret: string;

  constructor(secret: string) {
    this.#secret = secret;
  }

  reveal(): string {
    return this.#secret;
  }

  toJSON(): never {
    throw new TypeError('a secret cannot be serialised');
  }

  toString(): never {
    throw new TypeError('a secret cannot be printed');
  }
}
