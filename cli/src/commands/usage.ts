import type { Command } from 'commander';
import type { UsageTotal } from '#libs/contracts';
import { printJson, printRows } from '../output.js';
import { type Target, withWorkspace, workspaceAt } from '../target.js';

export function register(program: Command): void {
  withWorkspace(
    program
      .command('usage')
      .description('show calls by day (UTC), agent and tool')
      .option('--since <date>', 'the first day to show, as YYYY-MM-DD')
      .option('--json', 'print {usage}'),
  ).action(usage);
}

async function usage(options: Target & { since?: string; json?: boolean }): Promise<void> {
  const workspace = await workspaceAt(options);
  const answer = await workspace.get<{ usage: UsageTotal[] }>(['usage'], { since: options.since });
  if (options.json) printJson(answer);
  else
    printRows(
      ['DAY', 'AGENT', 'KIND', 'NAME', 'CALLS', 'FAILURES', 'MEAN MS'],
      answer.usage.map(({ day, agent, kind, name, calls, failures, durationMs }) => [
        day,
        agent,
        kind,
        name,
        calls,
        failures,
        Math.round(durationMs / calls),
      ]),
      'There is no usage.',
    );
}
