import type { Command } from 'commander';

const VERBS = {
  validate: 'check workspace.yaml, its specs and its policies',
  test: 'run the cases in policies/*.test.yaml; no call is sent',
  compile: 'print the generated Cedar schema and, with --json, the compiled snapshot',
} as const;

export function register(program: Command): void {
  const policy = program.command('policy').description('check a workspace folder, with no gateway running');
  for (const verb of Object.keys(VERBS) as (keyof typeof VERBS)[]) {
    policy
      .command(verb)
      .description(VERBS[verb])
      .argument('<dir>', 'the workspace folder')
      .option('--json', 'print one line of JSON')
      .addHelpText(
        'after',
        '\nExits with 0 if all is well, 1 with a report if not, and 2 for a usage or I/O error.',
      )
      .action(async (dir: string, { json }: { json?: boolean }) => {
        await (await import('../policy.js'))[verb](dir, json);
      });
  }
}
