import type { Command } from 'commander';
import type { CaseSummary } from '#libs/contracts';
import { stringifyJson } from '#libs/json';
import { caseReportOf, exactlyFrom } from '../case-report.js';
import { caseTable, formatCase } from '../case-view.js';
import { wholeNumber } from '../options.js';
import { note, print } from '../output.js';
import { type Target, withWorkspace, workspaceAt } from '../target.js';

type Options = Target & { json?: boolean };

interface ListOptions extends Options {
  state?: string;
  definition?: string;
  before?: string;
  limit: number;
}

export function register(program: Command): void {
  const cases = program.command('cases').description('read and cancel cases');
  withWorkspace(
    cases
      .command('list')
      .description('list cases, newest first')
      .option('--state <state>', 'only open, closed or cancelled')
      .option('--definition <name>', 'only those of this definition')
      .option('--limit <n>', 'how many', wholeNumber(1, 1000), 50)
      .option('--before <id>', 'go on from an earlier page')
      .option('--json', 'print {cases, nextBefore}'),
  ).action(list);
  withWorkspace(
    cases
      .command('show')
      .description("show a case's bindings, timeline, receipts and cost")
      .argument('<id>', "the case's id")
      .option('--json', 'print the case as JSON'),
  ).action(show);
  withWorkspace(
    cases
      .command('cancel')
      .description('end a case and its sub-cases, and revoke the tokens of their workers')
      .argument('<id>', "the case's id")
      .option('--reason <text>', 'why, for its timeline')
      .option('--json', 'print the case as JSON'),
  ).action(cancel);
}

async function list(options: ListOptions): Promise<void> {
  const { state, definition, before, limit } = options;
  const answer = (await workspaceAt(options)).download(['cases'], { state, definition, before, limit });
  const page = await exactlyFrom<{ cases: CaseSummary[]; nextBefore?: string }>(answer);
  if (options.json) print(stringifyJson(page));
  else if (page.cases.length === 0) note('No case matches.');
  else print(caseTable(page.cases));
  if (page.nextBefore !== undefined) note(`For older ones, add --before ${page.nextBefore}.`);
}

async function show(id: string, options: Options): Promise<void> {
  const report = await caseReportOf(await workspaceAt(options), id);
  print(options.json ? stringifyJson(report) : formatCase(report));
  if (report.receiptsBefore !== undefined)
    note(`For older receipts, run: counterfoil receipts list --case ${id} --before ${report.receiptsBefore}`);
}

async function cancel(id: string, options: Options & { reason?: string }): Promise<void> {
  const workspace = await workspaceAt(options);
  await workspace.send('POST', ['cases', id, 'cancel'], { reason: options.reason });
  if (options.json) await show(id, options);
  else print(`Case ${id} is cancelled, and its workers' tokens are revoked.`);
}
