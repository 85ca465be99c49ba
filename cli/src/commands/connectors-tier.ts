import type { Command } from 'commander';
import type { TierOptions } from '../connectors-tier.js';
import { repeated } from '../options.js';

export function register(connectors: Command): void {
  connectors
    .command('tier')
    .description("choose a connection's tier, and record why in its CONNECTOR.md; exit 1 if none fits")
    .argument('[name]', 'the connection, which need not exist yet; without it, the file is DIR/CONNECTOR.md')
    .option('--dir <dir>', 'the workspace folder', '.')
    .option('--source <url>', 'a page of the vendor that bears the answers out; may be repeated', repeated)
    .option('--reason <text>', 'your own words, added to the reason')
    .option('--json', 'print {tier, target, reason, answers, sources, file}')
    .optionsGroup('Answers (any other is asked on the terminal, or read from stdin, one a line):')
    .option('--risky <yes|no>', 'it destroys something in prod, or is of high risk')
    .option('--only-third-party <yes|no>', 'only a third party reaches that action')
    .option('--needs-receipt <yes|no>', 'the effect must be verified')
    .option('--broker <yes|no>', 'a broker, or a server that you run, reaches it')
    .option('--remote-mcp <yes|no>', 'a remote MCP server reaches it')
    .option('--one-request <yes|no>', 'each action is one request, or fixed GraphQL')
    .option('--sequence <yes|no>', 'it takes a sequence, a join or a mapping')
    .action(async (name: string | undefined, options: TierOptions) => {
      await (await import('../connectors-tier.js')).tier(name, options);
    });
}
