import { type Command, Option } from 'commander';
import { consoleLinkTo } from '../console-link.js';
import { note, print, printJson } from '../output.js';
import { type Target, withWorkspace, workspaceAt } from '../target.js';

export function register(program: Command): void {
  withWorkspace(
    program
      .command('console')
      .description('print a link that signs in to the web console, once')
      .option('--as <person>', 'one of the workspace\'s "people", to decide approvals in their name')
      .addOption(
        new Option('--role <role>', 'what else the link may do (default: admin, or none with --as)').choices([
          'admin',
          'auditor',
        ]),
      )
      .option('--json', 'print {url, expiresAt}'),
  ).action(async (options: Target & { as?: string; role?: string; json?: boolean }) => {
    const link = await consoleLinkTo(await workspaceAt(options), { person: options.as, role: options.role });
    note(`This link works once, until ${link.expiresAt}.`);
    if (options.json) printJson(link);
    else print(link.url);
  });
}
