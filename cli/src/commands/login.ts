import type { Command } from 'commander';
import type { LoginOptions } from '../login.js';
import { portNumber } from '../options.js';

export function register(program: Command): void {
  program
    .command('login')
    .description("sign in at a workspace's issuer, and print an expiring key for your own agent")
    .argument('<url>', 'where agents reach the workspace or, with --admin, the admin API')
    .option(
      '--admin <workspace>',
      'sign in to the admin API instead, and keep the sign-in for other commands',
    )
    .option('--device', 'confirm a code on another device, for a machine with no browser')
    .option('--no-browser', 'only print the address to open')
    .option(
      '--port <n>',
      'the port of http://127.0.0.1/callback, for an issuer that wants one fixed',
      portNumber,
      0,
    )
    .option(
      '--json',
      'print {id, key, agent, expiresAt} or, with --admin, {workspace, name, roles, groups, signedIn}',
    )
    .action(async (url: string, options: LoginOptions) => (await import('../login.js')).login(url, options));
  program
    .command('logout')
    .description('end a sign-in to the admin API')
    .argument('<url>', 'the admin API')
    .action(async (url: string) => (await import('../login.js')).logout(url));
}
