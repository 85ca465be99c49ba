import { createWriteStream, lstatSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { StringDecoder } from 'node:string_decoder';
import type { Command } from 'commander';
import { codeOf } from '../exit.js';
import { harmlessLines } from '../output.js';

export interface Output {
  output?: string;
}

export function withOutput(command: Command): Command {
  return command.option('-o, --output <file>', 'write to this file, not to standard output');
}

/** Writes a download to stdout, or to a file that only its owner can read and that appears whole or not at all. */
export async function save(bytes: AsyncIterable<Buffer>, { output }: Output): Promise<void> {
  if (output === undefined || output === '-') {
    await pipeline(process.stdout.isTTY ? forTerminal(bytes) : bytes, process.stdout, { end: false }).catch(
      (error: unknown) => {
        if (codeOf(error) !== 'EPIPE') throw error;
      },
    );
    return;
  }
  // Renaming would replace a device, a pipe or a link, not write to it.
  if (lstatSync(output, { throwIfNoEntry: false })?.isFile() === false)
    return pipeline(bytes, createWriteStream(output, { mode: 0o600 }));
  const draft = `${output}.${process.pid}.part`;
  try {
    await pipeline(bytes, createWriteStream(draft, { mode: 0o600, flush: true }));
    await rename(draft, output);
  } finally {
    await rm(draft, { force: true });
  }
}

async function* forTerminal(bytes: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  for await (const chunk of bytes) yield harmlessLines(decoder.write(chunk).replaceAll('\r', ''));
}
