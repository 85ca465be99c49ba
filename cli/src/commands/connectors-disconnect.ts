import type { Command } from 'commander';
import type { Disconnected, RevocationStep } from '#libs/contracts';
import { EXIT, Failure } from '../exit.js';
import { print, printJson, table } from '../output.js';
import { type Target, withWorkspace, workspaceAt } from '../target.js';

type Options = Target & { json?: boolean };

const STATES: Record<RevocationStep['state'], string> = {
  done: 'succeeded',
  already_done: 'already done',
  failed: 'FAILED',
  none: 'nothing to do',
};

export function register(connectors: Command): void {
  withWorkspace(
    connectors
      .command('disconnect')
      .description("stop a connection's calls, and delete its account at the broker; exit 1 if either fails")
      .argument('<connection>')
      .option('--json', 'print {connection, ok, gateway, broker}'),
  ).action(disconnect);
  withWorkspace(
    connectors
      .command('reconnect')
      .description('let a disconnected connection send calls again')
      .argument('<connection>')
      .option('--json', 'print {connection, changed}'),
  ).action(reconnect);
}

async function disconnect(connection: string, options: Options): Promise<void> {
  const workspace = await workspaceAt(options);
  const answer = await workspace.send<Disconnected>('POST', ['connections', connection, 'disconnect']);
  const rows = (['gateway', 'broker'] as const).map((step) => [
    step,
    STATES[answer[step].state],
    answer[step].message,
  ]);
  if (options.json) printJson(answer);
  else print(table(rows));
  if (!answer.ok)
    throw new Failure(
      `${connection} is not wholly disconnected. Run this again once the cause is mended.`,
      EXIT.invalid,
    );
}

async function reconnect(connection: string, options: Options): Promise<void> {
  const workspace = await workspaceAt(options);
  const answer = await workspace.send<{ changed: boolean }>('POST', ['connections', connection, 'reconnect']);
  if (options.json) printJson(answer);
  else print(answer.changed ? `Reconnected ${connection}.` : `${connection} was not disconnected.`);
}
