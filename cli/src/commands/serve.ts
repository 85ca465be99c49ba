import { Argument, type Command } from 'commander';
import type { ServiceName } from '#libs/runtime';
import { RING_ORDER, startHere } from '../services.js';
import { aborted, stopSignal } from '../signals.js';

export function register(program: Command): void {
  program
    .command('serve')
    .description('run one service, configured by the environment alone')
    .addArgument(new Argument('<service>', 'the service to run').choices(RING_ORDER))
    .action(serve);
}

async function serve(name: ServiceName): Promise<void> {
  const stopping = stopSignal();
  const service = await startHere(name, process.env);
  // Tells `up --split` which port was picked. If that has died meanwhile, `stopping` says so.
  process.send?.({ url: service.url }, () => undefined);
  await aborted(stopping);
  await service.stop();
}
