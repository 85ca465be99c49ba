import type { Command } from 'commander';
import type { DriftView } from '#libs/admin';
import { EXIT } from '../exit.js';
import type { IntrospectOptions } from '../introspect/command.js';
import { note, print, printJson } from '../output.js';
import { type Target, withGateway, withWorkspace, workspaceAt } from '../target.js';

const STATES: Record<DriftView['state'], string> = {
  unlocked: 'has no lock file',
  unchecked: 'has not been checked against this lock file; --check does so now',
  unchanged: 'matches its lock file',
  drifted: 'differs from its lock file',
  failed: 'could not be checked',
};

export function register(connectors: Command): void {
  withGateway(
    connectors
      .command('introspect')
      .description("freeze a federated connection's tools into a lock file, for review")
      .argument('<dir>', 'the workspace folder')
      .argument('<name>', 'the connection')
      .option('--agent <name>', 'whose credential, where each agent has its own')
      .option('--json', 'print {ok, connection, file, tools, created, changes, skipped}'),
  ).action(async (folder: string, name: string, options: IntrospectOptions) => {
    const { introspectConnection } = await import('../introspect/command.js');
    await introspectConnection(folder, name, options);
  });
  withWorkspace(
    connectors
      .command('drift')
      .description('show how tools differ from their lock files; exit 1 if any does, 2 if a check failed')
      .argument('[name]', 'one connection')
      .option('--check', 'check now, in place of showing the last scheduled check')
      .option('--json', 'print {connections}'),
  ).action(drift);
}

async function drift(
  name: string | undefined,
  options: Target & { check?: boolean; json?: boolean },
): Promise<void> {
  const workspace = await workspaceAt(options);
  let { connections } =
    name === undefined
      ? await workspace.get<{ connections: DriftView[] }>(['drift'])
      : { connections: [await workspace.get<DriftView>(['drift', name])] };
  if (options.check)
    connections = await Promise.all(
      connections.map(({ connection }) => workspace.send<DriftView>('POST', ['drift', connection])),
    );
  if (options.json) printJson({ connections });
  else if (connections.length === 0) note('No connection takes a lock file.');
  else print(connections.map(describe).join('\n'));
  if (connections.some(({ changes }) => changes.length > 0)) process.exitCode = EXIT.invalid;
  else if (connections.some(({ state }) => state === 'failed')) process.exitCode = EXIT.trouble;
}

function describe({ connection, state, checkedAt, fault, changes }: DriftView): string {
  const head = `${connection} ${STATES[state]}${checkedAt ? ` (${checkedAt})` : ''}${fault ? `: ${fault}` : ''}.`;
  return [head, ...changes.map(({ name, kind, diff }) => `\n${name}: ${kind}\n${diff}`)].join('\n');
}
