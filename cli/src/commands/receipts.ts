import type { Command } from 'commander';
import type { Receipt } from '#libs/contracts';
import type { StoredArguments } from '#libs/recording';
import { wholeNumber } from '../options.js';
import { note, print, printJson } from '../output.js';
import { formatReceipt, receiptTable } from '../receipt-view.js';
import { type Target, withWorkspace, workspaceAt } from '../target.js';

interface ListOptions extends Target {
  agent?: string;
  tool?: string;
  outcome?: string;
  before?: number;
  limit: number;
  json?: boolean;
}

export function register(program: Command): void {
  const receipts = program.command('receipts').description('read the receipts of tool calls');
  withWorkspace(
    receipts
      .command('list')
      .description('list receipts, newest first')
      .option('--agent <name>', "only this agent's")
      .option('--tool <identity>', 'only those of this tool, such as shop.createRefund')
      .option('--outcome <outcome>', 'only succeeded, failed, unknown, not_sent, denied or held')
      .option('--limit <n>', 'how many', wholeNumber(1, 1000), 50)
      .option('--before <position>', 'go on from an earlier page', wholeNumber(0, Number.MAX_SAFE_INTEGER))
      .option('--json', 'print {receipts, nextBefore}'),
  ).action(list);
  withWorkspace(
    receipts
      .command('show')
      .description('show one receipt in full')
      .argument('<id>', "the receipt's id")
      .option('--arguments', 'with the exact arguments of the call, and the salt of their digest')
      .option('--json', 'print the receipt as JSON'),
  ).action(show);
}

async function list(options: ListOptions): Promise<void> {
  const { agent, tool, outcome, before, limit } = options;
  const workspace = await workspaceAt(options);
  const filter = { agent, tool, outcome, before, limit };
  const page = await workspace.get<{ receipts: Receipt[]; nextBefore?: number }>(['receipts'], filter);
  if (options.json) printJson(page);
  else if (page.receipts.length === 0) note('No receipt matches.');
  else print(receiptTable(page.receipts));
  if (page.nextBefore) note(`For older ones, add --before ${page.nextBefore}.`);
}

async function show(id: string, options: Target & { arguments?: boolean; json?: boolean }): Promise<void> {
  const workspace = await workspaceAt(options);
  const receipt = {
    ...(await workspace.get<Receipt>(['receipts', id])),
    ...(options.arguments && (await workspace.get<StoredArguments>(['receipts', id, 'arguments']))),
  };
  if (options.json) printJson(receipt);
  else print(formatReceipt(receipt));
}
