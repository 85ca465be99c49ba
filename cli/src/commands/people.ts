import type { Command } from 'commander';
import type { TokenView } from '#libs/admin';
import type { Person } from '#libs/contracts';
import { note, print, printJson, printRows } from '../output.js';
import { type Target, withWorkspace, workspaceAt } from '../target.js';

type Options = Target & { json?: boolean };

export function register(program: Command): void {
  const people = program.command('people').description('list approvers, and make and revoke their tokens');
  withWorkspace(
    people
      .command('list')
      .description('list people, their groups and the ids of their tokens')
      .option('--json', 'print {people}, with revoked tokens too'),
  ).action(list);
  withWorkspace(
    people
      .command('token')
      .description('make a personal token, and print it this once')
      .argument('<name>', 'one of the workspace\'s "people"')
      .option('--json', 'print {id, token, person}'),
  ).action(create);
  withWorkspace(
    people
      .command('revoke')
      .description('stop a personal token from working, at once and for good')
      .argument('<name>', 'whose it is')
      .argument('<id>', 'the id that "people list" shows'),
  ).action(revoke);
}

async function list(options: Options): Promise<void> {
  const workspace = await workspaceAt(options);
  const answer = await workspace.get<{ people: (Person & { tokens: TokenView[] })[] }>(['people']);
  if (options.json) printJson(answer);
  else
    printRows(
      ['NAME', 'GROUPS', 'SLACK', 'TOKENS'],
      answer.people.map(({ name, groups, slack, tokens }) => [
        name,
        groups.join(', '),
        slack,
        tokens.flatMap(({ id, revokedAt }) => (revokedAt ? [] : id)).join(', '),
      ]),
      'There are no people. Add them under "people" in workspace.yaml.',
    );
}

async function create(name: string, options: Options): Promise<void> {
  const workspace = await workspaceAt(options);
  const made = await workspace.send<{ id: string; token: string }>('POST', ['people', name, 'tokens']);
  note(`Created ${made.id} for ${name}. The token cannot be shown again.`);
  if (options.json) printJson(made);
  else print(made.token);
}

async function revoke(name: string, id: string, options: Options, command: Command): Promise<void> {
  if ([name, id].some((given) => given.startsWith('cf_person_')))
    command.error('error: that is a token, not its id. "people list" shows the ids.');
  await (await workspaceAt(options)).send('DELETE', ['people', name, 'tokens', id]);
  print(`Revoked ${id}.`);
}
