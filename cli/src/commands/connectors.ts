import type { Command } from 'commander';
import * as add from './connectors-add.js';
import * as disconnect from './connectors-disconnect.js';
import * as introspect from './connectors-introspect.js';
import * as login from './connectors-login.js';
import * as tier from './connectors-tier.js';
import * as workers from './connectors-workers.js';

const SUBCOMMANDS = [tier, add, introspect, login, disconnect, workers];

export function register(program: Command): void {
  const connectors = program.command('connectors').description('set up connections to vendors');
  for (const each of SUBCOMMANDS) each.register(connectors);
}
