import type { Command } from 'commander';
import { DEFAULT_PORTS, portNumber } from '../options.js';
import { stopSignal } from '../signals.js';
import type { UpOptions } from '../up/up.js';

export function register(program: Command): void {
  program
    .command('up')
    .description('run the whole gateway on loopback, and keep a workspace folder applied')
    .argument('<dir>', 'the workspace folder')
    .option('--data <dir>', 'where keys, the database and Redis are kept (default: <dir>/.counterfoil)')
    .option('--port <n>', 'the port for agents; 0 picks one', portNumber, DEFAULT_PORTS.port)
    .option('--admin-port <n>', 'the port of the admin API; 0 picks one', portNumber, DEFAULT_PORTS.adminPort)
    .option('--split', 'run a process per service, restarted if it dies')
    .option('--json', 'when ready, print one line: {url, adminUrl, adminToken}, and pids with --split')
    .action(async (folder: string, options: UpOptions) => {
      const stopping = stopSignal();
      const { up } = await import('../up/up.js');
      await up(folder, options, stopping);
    });
}
