import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import {
  childEnvironmentOf,
  serveBridge,
  StdioServer,
  TOKEN_LENGTH_MIN,
  TOKEN_VARIABLE,
  vaultKeyIn,
} from '#libs/bridge';
import { messageOf } from '#libs/contracts';
import { Failure } from './exit.js';
import { note, print, printJson } from './output.js';
import { aborted } from './signals.js';

// Longer than a client keeps an idle socket, or a call could be written to one that is closing.
const KEEP_ALIVE_MS = 72_000;

export interface BridgeOptions {
  port: number;
  host: string;
  tokenFile?: string;
  json?: boolean;
}

export async function bridge(
  command: string[],
  options: BridgeOptions,
  stopping: AbortSignal,
): Promise<void> {
  const key = vaultKeyIn(process.env);
  if (key)
    throw new Failure(
      `${key} is set. The bridge runs other people's code, so start it where the vault's key is not.`,
    );
  if (!command[0]) throw new Failure('Give the command of the server after "--".');
  const given = await tokenOf(options);
  const token = given ?? randomBytes(32).toString('base64url');
  const warn = (text: string): void => note(`warning: ${text}`);
  const server = new StdioServer({ command, env: childEnvironmentOf(process.env, token), warn });
  const http = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, serveBridge(server, token));
  try {
    const starting = server.start().then(() => once(http.listen(options.port, options.host), 'listening'));
    await Promise.race([starting, aborted(stopping)]).catch((error: unknown) => {
      throw new Failure(`The bridge cannot start. ${messageOf(error)}`);
    });
    if (stopping.aborted) return;
    const { address, port } = http.address() as AddressInfo;
    const url = `http://${isIPv6(address) ? `[${address}]` : address}:${port}/mcp`;
    if (!/^(127\.|::1$)/.test(address)) warn('The bridge speaks plain HTTP, so put TLS in front of it.');
    if (options.json) printJson({ url, ...(given === undefined && { token }) });
    else print(welcome(url, given === undefined ? token : undefined));
    await aborted(stopping);
  } finally {
    http.close();
    await server.stop();
    http.closeAllConnections();
  }
}

async function tokenOf({ tokenFile }: BridgeOptions): Promise<string | undefined> {
  const token = (
    tokenFile === undefined ? process.env[TOKEN_VARIABLE] : await readFile(tokenFile, 'utf8')
  )?.trim();
  if (token === undefined || (token.length >= TOKEN_LENGTH_MIN && /^[!-~]+$/.test(token))) return token;
  const where = tokenFile ?? TOKEN_VARIABLE;
  throw new Failure(
    `${where} must hold a token of at least ${TOKEN_LENGTH_MIN} ASCII characters, with no space.`,
  );
}

function welcome(url: string, made: string | undefined): string {
  return [
    `The bridge is ready at ${url}. Give a connection these lines:`,
    '',
    '    target: mcp_remote',
    `    url: ${url}`,
    '    auth: { scheme: bearer, secret: BRIDGE_TOKEN }',
    '    allow_private: true',
    '',
    made === undefined
      ? "Set the secret BRIDGE_TOKEN to the bridge's token."
      : `Set the secret BRIDGE_TOKEN to ${made}\nThat token lasts for this run. Set ${TOKEN_VARIABLE} to keep one.`,
  ].join('\n');
}
