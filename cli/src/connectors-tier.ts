import { isUtf8 } from 'node:buffer';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { createInterface, type Interface } from 'node:readline';
import {
  chooseTier,
  TIER_QUESTIONS,
  type TierAnswers,
  type TierQuestion,
  type TierRecord,
  withTierRecord,
} from '#libs/connectors';
import { messageOf, Name } from '#libs/contracts';
import { codeOf, EXIT, Failure } from './exit.js';
import { note, print, printJson } from './output.js';

export interface TierOptions extends Partial<Record<TierQuestion, string>> {
  dir: string;
  source?: string[];
  reason?: string;
  json?: boolean;
}

export async function tier(name: string | undefined, options: TierOptions): Promise<void> {
  if (name !== undefined && !Name.safeParse(name).success)
    throw new Failure('A connection\'s name has 1 to 64 lower-case letters, digits, "_" or "-".');
  const interview = new Interview();
  const record = await recordOf(interview, options).finally(() => interview.close());
  const file = join(options.dir, ...(name === undefined ? [] : ['connectors', name]), 'CONNECTOR.md');
  await keep(record, file, name ?? basename(resolve(options.dir)));
  if (options.json) printJson({ ...record, file });
  else
    print(
      `${record.tier}: ${record.reason}\n${record.target ? `Use target ${record.target}.\n` : ''}Wrote ${file}`,
    );
  if (!record.target) process.exitCode = EXIT.invalid;
}

async function recordOf(interview: Interview, options: TierOptions): Promise<TierRecord> {
  const answers: TierAnswers = {};
  let step = chooseTier(answers);
  for (; 'ask' in step; step = chooseTier(answers)) {
    const flag = `--${step.ask.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    answers[step.ask] = await interview.answer(
      `${TIER_QUESTIONS[step.ask]} [y/n]`,
      flag,
      options[step.ask],
      yesOrNo,
    );
  }
  const question = "Which of the vendor's pages bear this out? [URLs]";
  const sources = await interview.answer(question, '--source', options.source?.join(' '), urlsIn);
  return { ...step, note: options.reason, answers, sources };
}

function yesOrNo(text: string): boolean {
  if (!/^(y|yes|n|no)$/i.test(text)) throw new Failure('Answer yes or no.');
  return /^y/i.test(text);
}

function urlsIn(text: string): string[] {
  return text.split(/\s+/).map((each) => {
    const url = URL.canParse(each) ? new URL(each) : undefined;
    if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
      throw new Failure('Give one or more http:// or https:// URLs, with no password.');
    return url.href;
  });
}

/** Takes each answer from its flag, or else from stdin, which is not opened until then. */
class Interview {
  private input?: Interface;
  private lines?: AsyncIterator<string>;

  async answer<T>(
    question: string,
    flag: string,
    given: string | undefined,
    parse: (text: string) => T,
  ): Promise<T> {
    for (;;) {
      const text = given ?? (await this.ask(question));
      if (text === undefined)
        throw new Failure(`There is no answer to this. Give one on stdin, or with ${flag}.`);
      try {
        return parse(text.trim());
      } catch (error) {
        // Only a person can try again. In a pipe, every later answer would go to the wrong question.
        if (given !== undefined || !process.stdin.isTTY) throw new Failure(`${flag}: ${messageOf(error)}`);
        note(messageOf(error));
      }
    }
  }

  close(): void {
    this.input?.close();
  }

  private async ask(question: string): Promise<string | undefined> {
    this.input ??= createInterface({ input: process.stdin, crlfDelay: Infinity });
    this.lines ??= this.input[Symbol.asyncIterator]();
    process.stderr.write(`${question}${process.stdin.isTTY ? ' ' : '\n'}`);
    for (let line; !(line = await this.lines.next()).done;) {
      // A person who only presses Enter must be asked again, not left at a blank line.
      if (process.stdin.isTTY || !/^\s*(#|$)/.test(line.value)) return line.value;
    }
    return undefined;
  }
}

async function keep(record: TierRecord, file: string, title: string): Promise<void> {
  try {
    const before = await readFile(file).catch((error: unknown) => {
      if (codeOf(error) !== 'ENOENT') throw error;
      return undefined;
    });
    if (before && !isUtf8(before)) throw new Error('it is not UTF-8 text');
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, withTierRecord(before?.toString(), title, record));
  } catch (error) {
    throw new Failure(`Cannot write ${file}: ${messageOf(error)}.`);
  }
}
