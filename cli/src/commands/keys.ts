import type { Command } from 'commander';
import type { IssuedKey, SignedIn } from '#libs/contracts';
import { note, print, printJson, printRows } from '../output.js';
import { type Target, withWorkspace, workspaceAt } from '../target.js';

type Options = Target & { json?: boolean };

interface Key {
  id: string;
  agent: string;
  env: string;
  createdAt: string;
  revokedAt?: string;
  expiresAt?: string;
  signedIn?: SignedIn;
}

export function register(program: Command): void {
  const keys = program.command('keys').description('create, list and revoke the keys that agents hold');
  withWorkspace(
    keys
      .command('create')
      .description('make a key, and print it this once')
      .argument('<agent>', 'an agent of the workspace')
      .option('--expires-after <time>', 'such as 30m, 12h or 90d; by default it never expires')
      .option('--json', 'print {id, key, agent, expiresAt}'),
  ).action(create);
  withWorkspace(
    keys.command('list').description('list keys, revoked ones too').option('--json', 'print {keys}'),
  ).action(list);
  withWorkspace(
    keys
      .command('revoke')
      .description('stop a key from working, at once and for good')
      .argument('<id>', 'the id that "keys list" shows'),
  ).action(revoke);
}

async function create(agent: string, options: Options & { expiresAfter?: string }): Promise<void> {
  const workspace = await workspaceAt(options);
  const made = await workspace.send<IssuedKey>('POST', ['keys'], {
    agent,
    expiresAfter: options.expiresAfter,
  });
  const until = made.expiresAt ? `, until ${made.expiresAt}` : '';
  // Only the key goes to stdout, so that a shell can capture it.
  note(`Created ${made.id} for agent ${agent}${until}. The key cannot be shown again.`);
  if (options.json) printJson(made);
  else print(made.key);
}

async function list(options: Options): Promise<void> {
  const answer = await (await workspaceAt(options)).get<{ keys: Key[] }>(['keys']);
  if (options.json) printJson(answer);
  else
    printRows(
      ['ID', 'AGENT', 'ENV', 'CREATED', 'REVOKED', 'EXPIRES', 'SIGNED IN'],
      answer.keys.map((key) => [
        key.id,
        key.agent,
        key.env,
        key.createdAt,
        key.revokedAt,
        key.expiresAt,
        key.signedIn?.name ?? key.signedIn?.subject,
      ]),
      'There are no keys.',
    );
}

async function revoke(id: string, options: Options, command: Command): Promise<void> {
  // In a URL, a key would reach the logs of whatever lies between here and the gateway.
  if (id.startsWith('cf_')) command.error('error: that is a key, not its id. "keys list" shows the ids.');
  await (await workspaceAt(options)).send('DELETE', ['keys', id]);
  print(`Revoked ${id}.`);
}
