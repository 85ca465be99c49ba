import { Command } from 'commander';
import { up } from './up.js';

const program = new Command('counterfoil');
program
  .command('up <dir>')
  .option('--data <dir>')
  .option('--port <n>')
  .option('--admin-port <n>')
  .option('--json')
  .action(up);
await program.parseAsync();
