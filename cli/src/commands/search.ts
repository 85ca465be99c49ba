import type { Command } from 'commander';
import { wholeNumber } from '../options.js';
import type { SearchOptions } from '../search.js';

export function register(program: Command): void {
  program
    .command('search')
    .description('show what POST /v1/route would answer for a workspace folder; no gateway is needed')
    .argument('<dir>', 'the workspace folder')
    .argument('[query...]', 'the job, such as "refund a payment"')
    .option('--agent <name>', 'see only what this agent sees (default: every tool)')
    .option('--capability <name>', 'take this capability, rather than search for one')
    .option('--min-evidence <trust>', 'leave out tools that cannot give this, such as gateway_observed')
    .option('--limit <n>', 'how many tools to show (default: 5)', wholeNumber(1, 25))
    .option('--json', 'print one line of JSON')
    .action(async (dir: string, words: string[], options: SearchOptions) => {
      await (await import('../search.js')).search(dir, words, options);
    });
}
