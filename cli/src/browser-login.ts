import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createInterface } from 'node:readline';
import { within } from '#libs/async';
import { codeOf, EXIT, Failure } from './exit.js';
import { note } from './output.js';

const WAIT_MINUTES = 10;
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])$/;
const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: 'open', win32: 'explorer.exe' };

export interface BrowserOptions {
  /** Port 0 stands for any free one. By default it is http://127.0.0.1:0/callback. */
  redirectUri?: string;
  /** Whether to start the browser, as well as print the address. */
  browser: boolean;
}

/**
 * Sends a person to an authorization URL, and gives the query that they come back with under its `state`.
 * Where the browser cannot reach this machine, they paste the address that it ended at.
 */
export async function throughBrowser(
  { redirectUri: wanted = 'http://127.0.0.1:0/callback', browser }: BrowserOptions,
  authorizationUrlFor: (redirectUri: string) => URL | Promise<URL>,
): Promise<{ redirectUri: string; query: URLSearchParams }> {
  const { protocol, hostname, port, pathname } = new URL(wanted);
  const server = createServer();
  const lines = createInterface({ input: process.stdin, terminal: false });
  try {
    let redirectUri = wanted;
    if (protocol === 'http:' && LOOPBACK.test(hostname)) {
      server.listen(Number(port || 80), hostname === '[::1]' ? '::1' : '127.0.0.1');
      await once(server, 'listening').catch((error: unknown) => {
        throw new Failure(`Cannot listen on port ${port || 80} for the browser (${codeOf(error) ?? ''}).`);
      });
      if (port === '0') redirectUri = wanted.replace(':0', `:${(server.address() as AddressInfo).port}`);
    }
    const url = await authorizationUrlFor(redirectUri);
    const queryIn = (address: string): URLSearchParams | undefined => {
      const back = URL.parse(address.trim(), wanted);
      const isOurs =
        back?.pathname === pathname && back.searchParams.get('state') === url.searchParams.get('state');
      return isOurs ? back.searchParams : undefined;
    };
    const arrived = new Promise<URLSearchParams>((resolve) => {
      server.on('request', (request, response) => {
        const query = queryIn(request.url ?? '');
        if (query) response.on('close', () => resolve(query));
        response.writeHead(query ? 200 : 404, { 'content-type': 'text/plain', 'cache-control': 'no-store' });
        response.end(query ? 'You can close this page, and go back to the terminal.\n' : 'Not this login.\n');
      });
      lines.on('line', (line) => {
        const query = queryIn(line);
        if (query) resolve(query);
        else if (line.trim()) note('That is not the address that this login ends at.');
      });
    });
    note(`Log in at:\n\n  ${url.href}\n\nIf the last page does not load, paste its address here.`);
    if (browser) openBrowser(url);
    const query = await within(WAIT_MINUTES * 60_000, arrived);
    if (!query) throw new Failure(`Nobody logged in within ${WAIT_MINUTES} minutes.`, EXIT.invalid);
    return { redirectUri, query };
  } finally {
    lines.close();
    server.close().closeAllConnections();
  }
}

// The address is printed too, so a machine with no browser is no fault.
function openBrowser({ href }: URL): void {
  spawn(OPENERS[process.platform] ?? 'xdg-open', [href], { stdio: 'ignore', detached: true })
    .on('error', () => undefined)
    .unref();
}
