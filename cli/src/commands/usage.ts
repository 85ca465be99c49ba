import { type Command, Option } from 'commander';
import { csvLine } from '#libs/audit';
import type { UsageTotal } from '#libs/contracts';
import { counted, note, printJson, printRows } from '../output.js';
import { type Target, withWorkspace, workspaceAt } from '../target.js';
import { type Dimension, DIMENSIONS, dimensionsOf, reportOf } from '../usage-report.js';

type Options = Target & { since?: string; case?: string; by?: Dimension[]; csv?: boolean; json?: boolean };

export function register(program: Command): void {
  withWorkspace(
    program
      .command('usage')
      .description('show calls, tokens and cost by day (UTC), agent, model and tool')
      .option('--since <date>', 'the first day to show, as YYYY-MM-DD')
      .option('--case <id>', "only that of this case's workers, by binding too")
      .option('--by <list>', 'keep only these apart, such as agent,model', dimensionsOf)
      .addOption(new Option('--csv', 'print CSV').conflicts('json'))
      .option('--json', 'print {usage, dropped}'),
  ).action(usage);
}

async function usage(options: Options): Promise<void> {
  const workspace = await workspaceAt(options);
  const { usage: totals, dropped } = await workspace.get<{ usage: UsageTotal[]; dropped: number }>(
    ['usage'],
    {
      since: options.since,
      case: options.case,
    },
  );
  const { rows, headings, cells } = reportOf(
    totals,
    options.by ?? (options.case === undefined ? undefined : DIMENSIONS),
  );
  if (options.json) {
    printJson({ usage: rows, dropped });
    return;
  }
  if (options.csv) process.stdout.write([headings, ...cells].map(csvLine).join(''));
  else
    printRows(
      headings.map((heading) => heading.toUpperCase().replace('_', ' ')),
      cells,
      'There is no usage.',
    );
  note(
    `${counted(dropped, 'usage event')} dropped${dropped > 0 ? ', so that many tool calls are not counted here' : ''}.`,
  );
}
