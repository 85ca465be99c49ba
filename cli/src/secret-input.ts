import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { SecretName } from '#libs/contracts';
import { SECRET_LENGTH_MAX } from '#libs/vault';
import { EXIT, Failure } from './exit.js';

// Three bytes of UTF-8 for each UTF-16 unit at most, a byte-order mark and a line ending.
const INPUT_BYTES_MAX = 3 * SECRET_LENGTH_MAX + 5;

const tooLong = (): Failure =>
  new Failure(`A secret may have ${SECRET_LENGTH_MAX} characters at most.`, EXIT.invalid);

/** The message does not repeat the name, which may be a mistaken `NAME=value`. */
export function checkSecretName(name: string): void {
  if (!SecretName.safeParse(name).success)
    throw new Failure("Give the secret's name alone, such as SHOP_TOKEN. Its value is read from stdin.");
}

/** A secret never comes from an argument, which other users and the shell's history could see. */
export async function readSecret(name: string, { fromEnv }: { fromEnv?: boolean }): Promise<string> {
  const value = fromEnv
    ? variable(name)
    : await (process.stdin.isTTY ? prompted(name) : textOf(process.stdin));
  return checked(name, value);
}

/** The secrets in a folder that has a file for each, as a mounted Kubernetes Secret does. */
export async function readSecretsIn(folder: string): Promise<Record<string, string>> {
  const secrets = new Map<string, string>();
  for (const name of (await readdir(folder)).filter((each) => !each.startsWith('.')).sort()) {
    const path = join(folder, name);
    try {
      if (!SecretName.safeParse(name).success || !(await stat(path)).isFile())
        throw new Failure(
          'It must be a file that is named after its secret, such as SHOP_TOKEN.',
          EXIT.invalid,
        );
      secrets.set(name, checked(name, await textOf(createReadStream(path))));
    } catch (error) {
      throw error instanceof Failure ? new Failure(`${path}: ${error.message}`, error.exitCode) : error;
    }
  }
  return Object.fromEntries(secrets);
}

function checked(name: string, value: string): string {
  if (value === '') throw new Failure(`No value was given for ${name}.`, EXIT.invalid);
  if (value.length > SECRET_LENGTH_MAX) throw tooLong();
  return value;
}

function variable(name: string): string {
  if (!Object.hasOwn(process.env, name)) throw new Failure(`${name} is not set in the environment.`);
  return process.env[name] ?? '';
}

async function textOf(input: AsyncIterable<unknown>): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of input) {
    bytes = Buffer.concat([bytes, chunk as Buffer]);
    if (bytes.length > INPUT_BYTES_MAX) throw tooLong();
  }
  if (!isUtf8(bytes)) throw new Failure('The secret is not UTF-8 text.', EXIT.invalid);
  // The decoder drops a byte-order mark. The last line ending is the editor's, or echo's.
  return new TextDecoder().decode(bytes).replace(/\r?\n$/, '');
}

async function prompted(name: string): Promise<string> {
  // With no output, the line is edited as usual and nothing is echoed.
  const lines = createInterface({ input: process.stdin, terminal: true });
  process.stderr.write(`Value of ${name}: `);
  try {
    for await (const line of lines) return line;
    return '';
  } finally {
    lines.close();
    process.stderr.write('\n');
  }
}
