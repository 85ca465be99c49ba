import { describeApplied } from '../apply.js';
import { consoleLinkTo } from '../console-link.js';
import { dataFolderOf } from '../data-folder.js';
import { note, print, printJson } from '../output.js';
import { aborted } from '../signals.js';
import { clientKeyOf } from './client-key.js';
import { clientLines } from './client-lines.js';
import { type LocalGateway, startGateway } from './gateway.js';
import { withUndo } from './undo.js';

export interface UpOptions {
  data?: string;
  port: number;
  adminPort: number;
  split?: boolean;
  json?: boolean;
}

export function up(folder: string, options: UpOptions, stopping: AbortSignal): Promise<void> {
  const { port, adminPort, split = false } = options;
  // On a terminal, routine log lines would bury what there is to paste.
  const env = { ...(process.stderr.isTTY && { COUNTERFOIL_LOG_LEVEL: 'warn' }), ...process.env };
  const plan = { folder, data: dataFolderOf(folder, options.data), port, adminPort, split, env };
  return withUndo(stopping, async (undo) => {
    const gateway = await startGateway(plan, undo, stopping);
    const { url, admin, pids } = gateway;
    if (options.json)
      printJson({ url, adminUrl: admin.url, adminToken: admin.token, ...(split && { pids }) });
    else print(await welcome(gateway, folder));
    await aborted(stopping);
    note('Stopping. Calls in flight finish first.');
  });
}

async function welcome(gateway: LocalGateway, folder: string): Promise<string> {
  const key = await clientKeyOf(gateway);
  const link = await consoleLinkTo(gateway.admin.within(gateway.applied.workspace));
  return [
    describeApplied(gateway.applied),
    `Counterfoil is ready at ${gateway.url}, with its admin API at ${gateway.admin.url}.`,
    '',
    key
      ? clientLines(gateway.url, key)
      : `The workspace has no agent yet. Add one and run "counterfoil keys create AGENT" or, with an agent template, run "counterfoil login ${gateway.url}".`,
    '',
    'This link opens the console, once. "counterfoil console" makes another.',
    '',
    `  ${link.url}`,
    '',
    `Changes to ${folder} are applied as you save them. Ctrl-C stops the gateway.`,
  ].join('\n');
}
