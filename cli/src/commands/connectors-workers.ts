import type { Command } from 'commander';
import type { CheckOptions } from '../trusted-workers.js';

export function register(connectors: Command): void {
  connectors
    .command('worker-key')
    .description(
      'make a key for a trusted worker: a secret for the vault, and its public half for the worker',
    )
    .option('--json', 'print one line of JSON')
    .action(async ({ json }: { json?: boolean }) => {
      (await import('../trusted-workers.js')).makeKey(json);
    });
  connectors
    .command('check-worker')
    .description('test a running trusted worker against its connection; no request goes to the vendor')
    .argument('<dir>', 'the workspace folder')
    .argument('<name>', 'the connection')
    .option('--url <url>', "in place of the worker's address in the folder")
    .option('--samples <file>', 'calls, with what the vendor would answer (default: DIR/NAME.samples.yaml)')
    .option('--json', 'print one line of JSON')
    .addHelpText(
      'after',
      '\nThe signing key is read from the variable that "signing_key" names.' +
        '\nExits with 0 if all is well, 1 with a report if not, and 2 for a usage or I/O error.',
    )
    .action(async (dir: string, name: string, options: CheckOptions) => {
      await (await import('../trusted-workers.js')).check(dir, name, options);
    });
}
