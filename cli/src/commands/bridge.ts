import type { Command } from 'commander';
import type { BridgeOptions } from '../bridge.js';
import { portNumber } from '../options.js';
import { stopSignal } from '../signals.js';

export function register(program: Command): void {
  program
    .command('bridge')
    .description(
      'serve a stdio MCP server over authenticated HTTP, for a connection with "target: mcp_remote"',
    )
    .usage('[options] -- <command...>')
    .argument('<command...>', "the server's program and its arguments")
    .option('--port <number>', 'the port to listen on; 0 picks one', portNumber, 8090)
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option(
      '--token-file <file>',
      'holds the token (or set COUNTERFOIL_BRIDGE_TOKEN; with neither, one is made)',
    )
    .option('--json', 'print {url} when ready, with the token if it was made')
    .action(async (command: string[], options: BridgeOptions) => {
      const stopping = stopSignal();
      const { bridge } = await import('../bridge.js');
      await bridge(command, options, stopping);
    });
}
