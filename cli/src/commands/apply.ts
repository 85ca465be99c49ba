import type { Command } from 'commander';
import { note, print, printJson } from '../output.js';
import { type Target, withGateway } from '../target.js';

export function register(program: Command): void {
  withGateway(
    program
      .command('apply')
      .description('make a workspace folder the running version')
      .argument('<dir>', 'the workspace folder')
      .option('--json', 'print {ok, workspace, version, changed, …}, or {ok, problems, warnings}'),
  ).action(apply);
}

async function apply(folder: string, options: Target & { json?: boolean }): Promise<void> {
  const [
    { applySources, describeApplied, loginLines },
    { readFolder },
    { findGateway },
    { reportInvalid, warningLines },
  ] = await Promise.all([
    import('../apply.js'),
    import('../folder.js'),
    import('../locate.js'),
    import('../report.js'),
  ]);
  const sources = await readFolder(folder);
  const { admin } = await findGateway(options, folder);
  const applied = await applySources(admin, sources);
  if ('problems' in applied) {
    reportInvalid(applied, options.json);
    return;
  }
  for (const line of warningLines(applied.warnings)) note(line);
  for (const name of applied.missingSecrets)
    note(`warning: secret ${name} is not set. Run "counterfoil secrets set ${name}".`);
  for (const line of loginLines(applied)) note(line);
  if (options.json) printJson({ ok: true, ...applied });
  else print(describeApplied(applied));
}
