import type { Command } from 'commander';
import type { DemoOptions } from '../demo/demo.js';
import { DEFAULT_PORTS, portNumber } from '../options.js';
import { stopSignal } from '../signals.js';

export function register(program: Command): void {
  program
    .command('demo')
    .description('make real calls to a bundled shop, then stay up for your own MCP client')
    .option('--exit', 'end after the calls')
    .option('--port <n>', `the port for agents (default: ${DEFAULT_PORTS.port} if it is free)`, portNumber)
    .option(
      '--admin-port <n>',
      `the port of the admin API (default: ${DEFAULT_PORTS.adminPort} if it is free)`,
      portNumber,
    )
    .action(async (options: DemoOptions) => {
      const stopping = stopSignal();
      const { demo } = await import('../demo/demo.js');
      await demo(options, stopping);
    });
}
