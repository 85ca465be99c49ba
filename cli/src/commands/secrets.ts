import { type Command, Option } from 'commander';
import type { Rewrapped, SecretView } from '#libs/admin';
import type { AdminClient } from '../admin-client.js';
import { EXIT } from '../exit.js';
import { counted, note, print, printJson, printRows } from '../output.js';
import { type Target, withWorkspace, workspaceAt } from '../target.js';

const NAME = 'the name that "secret:" gives in workspace.yaml';

export function register(program: Command): void {
  const secrets = program
    .command('secrets')
    .description("set, list and delete vendors' secrets, and rotate the vault key");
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
  secrets
    .command('keygen')
    .description('print a new age key pair for the vault')
    .option('--json', 'print {identity, recipient}')
    .action(keygen);
  secrets
    .command('generate')
    .description("write a deployment's own keys and passwords to a folder, keeping any that are there")
    .argument('<dir>', 'the folder')
    .addOption(
      new Option('--for <target>', 'what will read them')
        .choices(['kubernetes', 'compose'])
        .makeOptionMandatory(),
    )
    .option(
      '--with-stores',
      'for Kubernetes, passwords for the Redis and PostgreSQL of k8s/components/stores too',
    )
    .action(generate);
  withWorkspace(
    secrets
      .command('rewrap')
      .description('reseal every secret and login for the vault key that control now has')
      .option('--all', 'in every workspace of the gateway')
      .option('--json', 'print {workspaces: [{workspace, keyId, secrets, grants, left}]}'),
  ).action(rewrap);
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
  const answer = await workspace.get<{ secrets: SecretView[] }>(['secrets']);
  if (options.json) printJson(answer);
  else
    printRows(
      ['NAME', 'ENDS IN', 'SET', 'VAULT KEY'],
      answer.secrets.map(({ name, last4, updatedAt, keyId }) => [name, last4, updatedAt, keyId]),
      'There are no secrets.',
    );
}

async function remove(name: string, options: Target): Promise<void> {
  await (await workspaceAt(options)).send('DELETE', ['secrets', name]);
  print(`Deleted ${name}.`);
}

async function keygen({ json }: { json?: boolean }): Promise<void> {
  const keys = await (await import('#libs/vault')).generateVaultKeys();
  if (json) printJson(keys);
  else print(`COUNTERFOIL_VAULT_IDENTITY=${keys.identity}\nCOUNTERFOIL_VAULT_RECIPIENT=${keys.recipient}`);
}

async function generate(folder: string, options: { for: string; withStores?: boolean }): Promise<void> {
  const { writeForCompose, writeForKubernetes } = await import('../deploy/secret-files.js');
  const files = await (options.for === 'compose'
    ? writeForCompose(folder)
    : writeForKubernetes(folder, options));
  for (const { path, isNew } of files) print(`${isNew ? 'Wrote' : 'Kept'} ${path}`);
}

async function rewrap(options: Target & { all?: boolean; json?: boolean }): Promise<void> {
  const workspaces: Rewrapped[] = [];
  for (const each of options.all ? await everyWorkspace(options) : [await workspaceAt(options)])
    workspaces.push(await each.send<Rewrapped>('POST', ['vault', 'rewrap']));
  if (options.json) printJson({ workspaces });
  for (const { workspace, keyId, secrets, grants, left } of options.json ? [] : workspaces) {
    print(
      `${workspace}: resealed ${counted(secrets, 'secret')} and ${counted(grants, 'login')} for ${keyId}.`,
    );
    for (const { name, cause } of left) print(`${workspace}: ${name} was not resealed: ${cause}.`);
  }
  if (workspaces.every(({ left }) => left.length === 0)) return;
  note('Keep the old vault key with dispatch, and run this again.');
  process.exitCode = EXIT.invalid;
}

async function everyWorkspace(target: Target): Promise<AdminClient[]> {
  const { admin } = await (await import('../locate.js')).findGateway(target);
  const { workspaces } = await admin.get<{ workspaces: { workspace: string }[] }>([]);
  return workspaces.map(({ workspace }) => admin.within(workspace));
}
