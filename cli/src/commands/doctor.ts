import type { Command } from 'commander';
import { EXIT } from '../exit.js';
import { print, printJson, table } from '../output.js';
import { type Target, withInstallation } from '../target.js';

export function register(program: Command): void {
  withInstallation(
    program
      .command('doctor')
      .description('check a gateway and say what to mend; with none to be found, check this machine')
      .option('--strict', 'exit with 1 on a warning too')
      .option('--json', 'print {ok, checks}'),
  ).action(async (options: Target & { strict?: boolean; json?: boolean }) => {
    const { diagnose } = await import('../doctor.js');
    const checks = await diagnose(options, process.env);
    const ok = checks.every(({ state }) => state === 'ok' || (state === 'warn' && !options.strict));
    if (options.json) printJson({ ok, checks });
    else print(table(checks.map(({ state, about, message }) => [state, about, message])));
    if (!ok) process.exitCode = EXIT.invalid;
  });
}
