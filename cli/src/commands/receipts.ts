import { Argument, type Command } from 'commander';
import type { Receipt } from '#libs/contracts';
import type { StoredArguments } from '#libs/recording';
import { type Output, save, withOutput } from '../audit/save.js';
import { wholeNumber, withPeriod } from '../options.js';
import { note, print, printJson } from '../output.js';
import { formatReceipt, receiptTable } from '../receipt-view.js';
import { type Target, withWorkspace, workspaceAt } from '../target.js';
import { registerLedger } from './receipts-ledger.js';

interface Filter {
  agent?: string;
  case?: string;
  tool?: string;
  outcome?: string;
  verification?: string;
  vendorId?: string;
  search?: string;
  attention?: boolean;
  from?: string;
  to?: string;
}

interface ListOptions extends Target, Filter {
  before?: number;
  limit: number;
  json?: boolean;
}

export function register(program: Command): void {
  const receipts = program
    .command('receipts')
    .description('read, export and verify the receipts of tool calls');
  withWorkspace(
    withFilter(receipts.command('list').description('list receipts, newest first'))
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
  withWorkspace(
    withOutput(withFilter(receipts.command('csv').description('write every receipt that matches as CSV'))),
  ).action(csv);
  withWorkspace(
    receipts
      .command('erase')
      .description("erase a call's stored arguments and result for good; its receipt and every proof stay")
      .argument('<id>', "the receipt's id")
      .option('--reason <text>', 'why; this goes into the ledger, and can never be erased'),
  ).action(erase);
  withWorkspace(
    receipts
      .command('resolve')
      .description(
        'record what became of a call whose outcome is unknown, once you have checked with the vendor',
      )
      .argument('<id>', "the receipt's id")
      .addArgument(new Argument('<outcome>', 'what you found').choices(['succeeded', 'failed']))
      .requiredOption('--reason <text>', 'how you know; this goes into the ledger')
      .option('--json', 'print the receipt as JSON'),
  ).action(resolve);
  registerLedger(receipts);
}

function withFilter(command: Command): Command {
  return withPeriod(
    command
      .option('--agent <name>', "only this agent's")
      .option('--case <id>', "only those of this case's workers")
      .option('--tool <identity>', 'only those of this tool, such as shop.createRefund')
      .option('--outcome <outcome>', 'only succeeded, failed, unknown, not_sent, denied or held')
      .option('--verification <state>', 'only unverified, pending, verified or contradicted')
      .option(
        '--vendor-id <id>',
        'only those with this vendor id: of the request, the object made, or an event',
      )
      .option('--search <text>', "only those with this id, or with this in their agent's or tool's name")
      .option('--attention', 'only those that are unknown or contradicted'),
  );
}

function filterOf(options: Filter) {
  const { agent, case: caseId, tool, outcome, verification, vendorId, from, to, search: q } = options;
  return {
    agent,
    case: caseId,
    tool,
    outcome,
    verification,
    vendorId,
    from,
    to,
    q,
    attention: options.attention?.toString(),
  };
}

async function list(options: ListOptions): Promise<void> {
  const { before, limit } = options;
  const workspace = await workspaceAt(options);
  const filter = { ...filterOf(options), before, limit };
  const page = await workspace.get<{ receipts: Receipt[]; nextBefore?: number }>(['receipts'], filter);
  if (options.json) printJson(page);
  else if (page.receipts.length === 0) note('No receipt matches.');
  else print(receiptTable(page.receipts));
  if (page.nextBefore !== undefined) note(`For older ones, add --before ${page.nextBefore}.`);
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

async function csv(options: Target & Filter & Output): Promise<void> {
  await save((await workspaceAt(options)).download(['receipts.csv'], filterOf(options)), options);
}

async function erase(id: string, options: Target & { reason?: string }): Promise<void> {
  await (await workspaceAt(options)).send('POST', ['receipts', id, 'erase'], { reason: options.reason });
  print(`The arguments and result of ${id} are erased, and the ledger says so.`);
}

async function resolve(
  id: string,
  outcome: string,
  options: Target & { reason: string; json?: boolean },
): Promise<void> {
  const workspace = await workspaceAt(options);
  const receipt = await workspace.send<Receipt>('POST', ['receipts', id, 'resolve'], {
    outcome,
    reason: options.reason,
  });
  if (options.json) printJson(receipt);
  else print(formatReceipt(receipt));
}
