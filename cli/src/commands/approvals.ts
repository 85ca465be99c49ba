import type { Command } from 'commander';
import type { ApprovalDetail, ApprovalView } from '#libs/contracts';
import type { AdminClient } from '../admin-client.js';
import { approvalTable, formatApproval } from '../approval-view.js';
import { wholeNumber } from '../options.js';
import { note, print, printJson } from '../output.js';
import { type Target, withWorkspace, workspaceAt } from '../target.js';

type Options = Target & { json?: boolean };

interface ListOptions extends Options {
  state: string;
  agent?: string;
  before?: string;
  limit: number;
}

const TOKEN = 'COUNTERFOIL_PERSONAL_TOKEN';

export function register(program: Command): void {
  const approvals = program
    .command('approvals')
    .description('read, approve and reject held calls')
    .addHelpText(
      'after',
      `\nTo act as a person, run "login --admin", or set ${TOKEN}: "people token NAME" makes one.`,
    );
  withWorkspace(
    approvals
      .command('list')
      .description('list requests for approval, newest first')
      .option('--state <state>', 'pending, approved, rejected, spent, expired or all', 'pending')
      .option('--agent <name>', "only this agent's")
      .option('--limit <n>', 'how many', wholeNumber(1, 1000), 50)
      .option('--before <id>', 'go on from an earlier page')
      .option('--json', 'print {approvals, nextBefore}'),
  ).action(list);
  const about = (name: string, description: string): Command =>
    approvals
      .command(name)
      .description(description)
      .argument('<id>', "the request's id")
      .option('--json', 'print the request as JSON');
  withWorkspace(about('show', 'show the exact arguments, and the policies that held the call')).action(show);
  for (const [verb, description] of [
    ['approve', 'let the agent make this call once'],
    ['reject', 'refuse this call until the request expires'],
  ] as const) {
    withWorkspace(
      about(verb, `${description}, as yourself`).option(
        '--reason <text>',
        'why, for the ledger and the agent',
      ),
    ).action((id: string, options: Options & { reason?: string }) => decide(verb, id, options));
  }
}

function personalToken(): string | undefined {
  return process.env[TOKEN]?.trim() || undefined;
}

function deskAt(options: Target): Promise<AdminClient> {
  return workspaceAt({ ...options, personalToken: personalToken() });
}

async function list(options: ListOptions): Promise<void> {
  const { agent, before, limit } = options;
  const state = options.state === 'all' ? undefined : options.state;
  const desk = await deskAt(options);
  const filter = { state, agent, before, limit };
  const page = await desk.get<{ approvals: ApprovalView[]; nextBefore?: string }>(['approvals'], filter);
  if (options.json) printJson(page);
  else if (page.approvals.length === 0) note(state ? `No request is ${state}.` : 'No request matches.');
  else print(approvalTable(page.approvals));
  if (page.nextBefore) note(`For older ones, add --before ${page.nextBefore}.`);
}

async function show(id: string, options: Options): Promise<void> {
  const approval = await (await deskAt(options)).get<ApprovalDetail>(['approvals', id]);
  if (options.json) printJson(approval);
  else print(formatApproval(approval));
}

async function decide(verb: string, id: string, options: Options & { reason?: string }): Promise<void> {
  const desk = await deskAt({ ...options, asPerson: true });
  const approval = await desk.send<ApprovalView>('POST', ['approvals', id, verb], { reason: options.reason });
  const { state, agent, waitingFor } = approval;
  if (options.json) printJson(approval);
  else if (state === 'pending')
    print(`Approved ${id} for your part. It waits for ${waitingFor.join(' and ')}.`);
  else if (state === 'approved') print(`Approved ${id}. It runs once, when ${agent} calls again.`);
  else print(`Rejected ${id}.`);
}
