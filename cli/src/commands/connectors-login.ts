import type { Command } from 'commander';
import type { GrantView, LoginTerms } from '#libs/admin';
import { portNumber } from '../options.js';
import { note, print, printJson, printRows } from '../output.js';
import { type Target, withWorkspace, workspaceAt } from '../target.js';

type Options = Target & { agent?: string; json?: boolean };

export function register(connectors: Command): void {
  const forOne = (name: string, description: string): Command =>
    connectors
      .command(name)
      .description(description)
      .argument('<connection>', 'a connection with "scheme: oauth2"')
      .option('--agent <name>', 'whose login, where each agent has its own');
  withWorkspace(
    forOne('login', "log in to a connection's vendor, in the browser")
      .option(
        '--port <number>',
        'the loopback port that the browser comes back to (any free one)',
        portNumber,
      )
      .option('--no-browser', 'only print the address to open')
      .option('--json', 'print {connection, agent, endsAt}'),
  ).action(logIn);
  withWorkspace(forOne('logout', "forget a connection's tokens")).action(logOut);
  withWorkspace(
    connectors
      .command('logins')
      .description('list the logins, never their tokens')
      .option('--json', 'print {logins}'),
  ).action(list);
}

async function logIn(
  connection: string,
  options: Options & { browser: boolean; port?: number },
): Promise<void> {
  const { authorize } = await import('../vendor-login.js');
  const workspace = await workspaceAt(options);
  const [path, query] = [['connections', connection, 'login'], { agent: options.agent }];
  const authorization = await authorize(await workspace.get<LoginTerms>(path, query), options);
  const answer = await workspace.send<{ endsAt?: string }>('POST', path, authorization, query);
  if (answer.endsAt)
    note(
      `warning: the vendor gave no refresh token, so this login ends at ${answer.endsAt}. ` +
        'It may want a scope such as offline_access.',
    );
  if (options.json) printJson(answer);
  else print(`Logged in to ${whose(connection, options)}.`);
}

async function logOut(connection: string, options: Options): Promise<void> {
  const workspace = await workspaceAt(options);
  await workspace.send('DELETE', ['connections', connection, 'login'], undefined, { agent: options.agent });
  print(`Logged out of ${whose(connection, options)}. To end the grant itself, revoke it at the vendor.`);
}

async function list(options: Options): Promise<void> {
  const answer = await (await workspaceAt(options)).get<{ logins: GrantView[] }>(['logins']);
  if (options.json) printJson(answer);
  else
    printRows(
      ['CONNECTION', 'AGENT', 'STATE', 'SINCE', 'CAUSE'],
      answer.logins.map(({ connection, agent, state, updatedAt, cause }) => [
        connection,
        agent,
        state,
        updatedAt,
        cause,
      ]),
      'There are no logins.',
    );
}

function whose(connection: string, { agent }: Options): string {
  return agent === undefined ? connection : `${connection} for ${agent}`;
}
