import type { Command } from 'commander';
import type { DeadLetter, DeadLetterDetail } from '#libs/contracts';
import type { AdminClient } from '../admin-client.js';
import { harmless, note, print, printJson, printRows, table } from '../output.js';
import { type Target, withInstallation } from '../target.js';

type Options = Target & { json?: boolean; limit?: string };

interface Listed {
  deadLetters: DeadLetter[];
  total: number;
}

export function register(program: Command): void {
  const letters = program.command('dead-letters').description('inspect the messages that services gave up');
  withInstallation(
    letters
      .command('list')
      .description('list them, newest first')
      .option('--limit <n>', 'how many, up to 1000 (default: 50)')
      .option('--json', 'print {deadLetters, total}'),
  ).action(list);
  withInstallation(
    letters
      .command('show')
      .description("print one with its message, which may hold a call's arguments")
      .argument('<id>', 'the id that "list" shows')
      .option('--json', 'print it as JSON'),
  ).action(show);
  withInstallation(
    letters
      .command('drop')
      .description('delete those that have been dealt with')
      .argument('<id...>', 'the ids that "list" shows'),
  ).action(drop);
}

async function lettersAt(target: Target): Promise<AdminClient> {
  const { findGateway } = await import('../locate.js');
  return (await findGateway(target)).admin.at('dead-letters');
}

async function list(options: Options): Promise<void> {
  const letters = await lettersAt(options);
  const answer = await letters.get<Listed>([], {
    limit: options.limit,
  });
  if (options.json) printJson(answer);
  else printList(answer);
}

function printList({ deadLetters, total }: Listed): void {
  printRows(
    ['ID', 'AT', 'STREAM', 'WORKSPACE', 'TOOL', 'RECEIPT'],
    deadLetters.map(({ id, at, stream, workspace, tool, receiptId }) => [
      id,
      at,
      stream,
      workspace,
      tool,
      receiptId,
    ]),
    'There are no dead letters.',
  );
  if (total > deadLetters.length) note(`These are the newest of ${total}. --limit shows more.`);
}

async function show(id: string, options: Options): Promise<void> {
  const letter = await (await lettersAt(options)).get<DeadLetterDetail>([id]);
  if (options.json) printJson(letter);
  else printLetter(letter);
}

function printLetter({ message, ...facts }: DeadLetterDetail): void {
  print(`${table(Object.entries(facts))}\n\n${harmless(message)}`);
  note(`For the cause, search the logs for its entry id, ${facts.entryId}.`);
}

async function drop(ids: string[], options: Options): Promise<void> {
  const letters = await lettersAt(options);
  for (const id of ids) {
    await letters.send('DELETE', [id]);
    print(`Dropped ${id}.`);
  }
}
