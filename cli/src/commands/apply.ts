import type { Command } from 'commander';
import type { Applied, Leftovers } from '#libs/admin';
import type { Sources } from '#libs/workspace';
import type { AdminClient } from '../admin-client.js';
import { note, print, printJson } from '../output.js';
import { type Target, withGateway } from '../target.js';

interface Options extends Target {
  json?: boolean;
  dryRun?: boolean;
  prune?: boolean;
  revision?: string;
  secretsDir?: string;
}

type Secrets = Record<string, string>;

export function register(program: Command): void {
  withGateway(
    program
      .command('apply')
      .description('make a workspace folder the running version')
      .argument('<dir>', 'the workspace folder')
      .option('--dry-run', 'print what would change, and change nothing')
      .option(
        '--prune',
        'then revoke the keys of agents that are gone, and delete secrets that nothing names',
      )
      .option('--revision <sha>', 'the commit that the folder is from, for the ledger')
      .option(
        '--secrets-dir <dir>',
        'seal the secrets that the workspace names from the files of those names',
      )
      .option('--json', 'print {ok, workspace, version, changed, …}, or {ok, problems, warnings}'),
  ).action(run);
}

async function run(folder: string, options: Options, command: Command): Promise<void> {
  const [{ readFolder }, { findGateway }, { Revision }] = await Promise.all([
    import('../folder.js'),
    import('../locate.js'),
    import('#libs/contracts'),
  ]);
  const fault = Revision.optional().safeParse(options.revision).error?.issues[0];
  if (fault) command.error(`error: --revision ${fault.message}`);
  const sources = await readFolder(folder);
  // Read first, so that a bad file stops the apply and not only its second half.
  const secrets =
    options.secretsDir === undefined
      ? {}
      : await (await import('../secret-input.js')).readSecretsIn(options.secretsDir);
  const { admin } = await findGateway(options, folder);
  await (options.dryRun ? dryRun : apply)(admin, sources, secrets, options);
}

async function apply(
  admin: AdminClient,
  sources: Sources,
  secrets: Secrets,
  options: Options,
): Promise<void> {
  const [{ applySources, describeApplied, loginLines }, { reportInvalid, warningLines }] = await Promise.all([
    import('../apply.js'),
    import('../report.js'),
  ]);
  const applied = await applySources(admin, sources, options.revision);
  if ('problems' in applied) {
    reportInvalid(applied, options.json);
    return;
  }
  for (const line of warningLines(applied.warnings)) note(line);
  const { wanted, missingSecrets } = await matchSecrets(applied, secrets);
  for (const line of loginLines(applied)) note(line);
  const tell = options.json ? () => undefined : print;
  tell(describeApplied(applied));

  const workspace = admin.within(applied.workspace);
  for (const [name, file] of wanted) {
    await workspace.send('PUT', ['secrets', name], { value: secrets[file] });
    tell(`Sealed ${name}.`);
  }
  const pruned = options.prune ? await workspace.send<Leftovers>('POST', ['prune']) : undefined;
  for (const { id, agent } of pruned?.keys ?? []) tell(`Revoked ${id} of agent ${agent}.`);
  for (const name of pruned?.secrets ?? []) tell(`Deleted secret ${name}.`);
  const sealed = options.secretsDir === undefined ? undefined : [...wanted.keys()];
  if (options.json) printJson({ ok: true, ...applied, missingSecrets, sealed, pruned });
}

async function dryRun(
  admin: AdminClient,
  sources: Sources,
  secrets: Secrets,
  options: Options,
): Promise<void> {
  const [{ planSources }, { describePlan }, { reportInvalid, warningLines }] = await Promise.all([
    import('../apply.js'),
    import('../plan-view.js'),
    import('../report.js'),
  ]);
  const plan = await planSources(admin, sources);
  if ('problems' in plan) {
    reportInvalid(plan, options.json);
    return;
  }
  for (const line of warningLines(plan.warnings)) note(line);
  const { wanted, missingSecrets } = await matchSecrets(plan, secrets);
  const sealed = [...wanted.keys()];
  if (options.json) printJson({ ok: true, ...plan, missingSecrets, sealed });
  else print(describePlan(plan, { sealed, prune: options.prune }));
}

/** The file that holds each secret. It warns of a secret with no value, and of a file with no use. */
async function matchSecrets(
  named: Pick<Applied, 'agents' | 'secrets' | 'secretPatterns' | 'missingSecrets'>,
  secrets: Secrets,
): Promise<{ wanted: Map<string, string>; missingSecrets: string[] }> {
  const wanted = (await import('../up/secret-variables.js')).secretVariablesOf(named, secrets);
  const used = new Set(wanted.values());
  for (const file of Object.keys(secrets).filter((each) => !used.has(each)))
    note(`warning: the workspace names no secret ${file}, so that file is not sealed.`);
  const missingSecrets = named.missingSecrets.filter((name) => !wanted.has(name));
  for (const name of missingSecrets)
    note(`warning: secret ${name} is not set. Run "counterfoil secrets set ${name}".`);
  return { wanted, missingSecrets };
}
