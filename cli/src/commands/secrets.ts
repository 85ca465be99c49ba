import type { Command } from 'commander';
import { print, printJson, printRows } from '../output.js';
import { type Target, withWorkspace, workspaceAt } from '../target.js';

const NAME = 'the name that "secret:" gives in workspace.yaml';

export function register(program: Command): void {
  const secrets = program.command('secrets').description("set, list and delete vendors' secrets");
  withWorkspace(
    secrets
      .command('set')
      .description('seal a secret, read from stdin or a prompt that does not echo')
      .argument('<name>', NAME)
      .option('--from-env', 'read it from the environment variable of that name'),
  ).action(set);
  withWorkspace(
    secrets
      .command('list')
      .description('list the secrets that are set, never their values')
      .option('--json', 'print {secrets}'),
  ).action(list);
  withWorkspace(secrets.command('delete').description('delete a secret').argument('<name>', NAME)).action(
    remove,
  );
}

async function set(name: string, options: Target & { fromEnv?: boolean }): Promise<void> {
  const { checkSecretName, readSecret } = await import('../secret-input.js');
  checkSecretName(name);
  const workspace = await workspaceAt(options);
  await workspace.send('PUT', ['secrets', name], { value: await readSecret(name, options) });
  print(`Sealed ${name}.`);
}

async function list(options: Target & { json?: boolean }): Promise<void> {
  const workspace = await workspaceAt(options);
  const answer = await workspace.get<{ secrets: { name: string; last4: string; updatedAt: string }[] }>([
    'secrets',
  ]);
  if (options.json) printJson(answer);
  else
    printRows(
      ['NAME', 'ENDS IN', 'SET'],
      answer.secrets.map(({ name, last4, updatedAt }) => [name, last4, updatedAt]),
      'There are no secrets.',
    );
}

async function remove(name: string, options: Target): Promise<void> {
  await (await workspaceAt(options)).send('DELETE', ['secrets', name]);
  print(`Deleted ${name}.`);
}
