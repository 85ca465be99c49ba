import type { Command } from 'commander';
import { Failure } from '../exit.js';
import { portNumber } from '../options.js';
import { note } from '../output.js';
import { aborted, stopSignal } from '../signals.js';

export function register(program: Command): void {
  program
    .command('demo-vendor')
    .description("serve the demo's shop and model provider, which take SHOP_TOKEN and PROVIDER_KEY")
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--port <n>', "the shop's port", portNumber, 9000)
    .option('--provider-port <n>', "the provider's port", portNumber, 9002)
    .action(serve);
}

async function serve({
  host,
  port,
  providerPort,
}: {
  host: string;
  port: number;
  providerPort: number;
}): Promise<void> {
  const stopping = stopSignal();
  const { SHOP_TOKEN, PROVIDER_KEY } = process.env;
  if (!SHOP_TOKEN || !PROVIDER_KEY)
    throw new Failure('Set SHOP_TOKEN and PROVIDER_KEY to the secrets that callers must send.');
  const [{ Shop }, { Provider }] = await Promise.all([
    import('../demo/shop.js'),
    import('../demo/provider.js'),
  ]);
  const [shop, provider] = [new Shop(SHOP_TOKEN), new Provider(PROVIDER_KEY)];
  note(
    `The provider is at ${await provider.start(host, providerPort)}/v1, and the shop at ${await shop.start(host, port)}.`,
  );
  await aborted(stopping);
  await Promise.all([shop.stop(), provider.stop()]);
}
