import type { Command } from 'commander';
import type { AdminClient } from './admin-client.js';
import type { Target } from './target-options.js';

export type { Target };

/** The options of a command that talks to a gateway. */
export function withGateway(command: Command): Command {
  return command
    .optionsGroup('Finding the gateway (by default, the "up" of a folder nearby):')
    .option('--data <dir>', 'the data folder of a running "up"')
    .option(
      '--admin-url <url>',
      'the admin API, with COUNTERFOIL_ADMIN_TOKEN or your "login --admin" (or set COUNTERFOIL_ADMIN_URL)',
    );
}

/** The options of a command that acts on all of a gateway's workspaces. Add them after the command's own. */
export function withInstallation(command: Command): Command {
  return withGateway(command).option('-C, --dir <dir>', 'the workspace folder of a running "up"');
}

/** The options of a command that acts on one workspace. Add them after the command's own. */
export function withWorkspace(command: Command): Command {
  return withInstallation(command).option(
    '-w, --workspace <name>',
    'the workspace, if there are several (or set COUNTERFOIL_WORKSPACE)',
  );
}

/** The admin API, with paths that begin inside the target's workspace. */
export async function workspaceAt(target: Target): Promise<AdminClient> {
  const { findWorkspace } = await import('./locate.js');
  return findWorkspace(target);
}
