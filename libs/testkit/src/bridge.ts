import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';
import { BIN, cleanEnvironment } from './gateway.js';

export interface Bridge {
  url: string;
  token: string;
  /** All that it has written to stderr. */
  logs: () => string;
  stop: () => Promise<void>;
}

/** The command of the reference server. Only over stdio, since its HTTP modes listen on every interface. */
export function everythingCommand(): string[] {
  const main = createRequire(import.meta.url).resolve(
    '@modelcontextprotocol/server-everything/dist/index.js',
  );
  return [process.execPath, main, 'stdio'];
}

/** The built `counterfoil bridge`, on loopback. */
export async function startBridge(command: string[], env: Record<string, string> = {}): Promise<Bridge> {
  const child = spawn(process.execPath, [BIN, 'bridge', '--port', '0', '--json', '--', ...command], {
    env: { ...cleanEnvironment(), ...env },
  });
  let logs = '';
  child.stderr.on('data', (chunk: Buffer) => (logs += chunk.toString()));
  const closed = once(child, 'close');
  const [line] = (await Promise.race([once(createInterface(child.stdout), 'line'), closed])) as unknown[];
  assert(typeof line === 'string', `counterfoil bridge ended:\n${logs}`);
  return {
    token: env.COUNTERFOIL_BRIDGE_TOKEN ?? '',
    ...(JSON.parse(line) as { url: string }),
    logs: () => logs,
    async stop() {
      child.kill();
      await closed;
    },
  };
}
