import type { Command } from 'commander';
import { wholeNumber, withPeriod } from '../options.js';
import type { ExplainOptions } from '../policy-explain.js';
import type { ReplayOptions } from '../policy-replay.js';
import { withWorkspace } from '../target.js';

const VERBS = {
  validate: 'check workspace.yaml, its specs and its policies',
  test: 'run the cases in policies/*.test.yaml; no call is sent',
  compile: 'print the generated Cedar schema and, with --json, the compiled snapshot',
} as const;

export function register(program: Command): void {
  const policy = program
    .command('policy')
    .description('check a workspace folder, and try it on calls before it is applied');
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
  policy
    .command('explain')
    .description('say why a call would be allowed, held, denied, hidden or invalid; no call is sent')
    .argument('[dir]', 'the workspace folder', '.')
    .requiredOption('--agent <name>', 'who calls or, with --case, who opened the case')
    .option('--case <definition.binding>', 'the call is that of this worker, such as loan.assess')
    .option('--scope <json>', "the case's scope: a JSON object, @FILE, or - for stdin")
    .requiredOption('--tool <identity>', 'the tool, such as shop.createRefund')
    .option('--arguments <json>', 'a JSON object, @FILE, or - for stdin', '{}')
    .option('--json', 'print one line of JSON')
    .action(async (dir: string, options: ExplainOptions) => {
      await (await import('../policy-explain.js')).explain(dir, options);
    });
  withWorkspace(
    withPeriod(
      policy
        .command('replay')
        .description("list the gateway's past calls that a draft would decide differently; no call is sent")
        .argument('<dir>', 'the draft workspace folder')
        .option('--agent <name>', "only this agent's")
        .option('--case <id>', "only those of this case's workers")
        .option('--tool <identity>', 'only those of this tool'),
    )
      .option('--limit <n>', 'only the newest n', wholeNumber(1, Number.MAX_SAFE_INTEGER))
      .option('--check', 'exit with 1 if any decision would change')
      .option('--json', 'print one line of JSON'),
  ).action(async (dir: string, options: ReplayOptions) => {
    await (await import('../policy-replay.js')).replay(dir, options);
  });
}
