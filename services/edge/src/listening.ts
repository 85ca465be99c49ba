import { Gauge } from 'prom-client';
import type { z } from 'zod';
import type { Logger, Sessions } from '#libs/contracts';
import { Seats } from '#libs/mcp';
import { type ServiceContext, setting } from '#libs/runtime';
import { RedisSessions } from '#libs/store';

export const LISTENING_SETTINGS = { COUNTERFOIL_MCP_STREAMS_MAX: setting.whole(1024, 1, 10_000) };

export interface ListeningDeps {
  sessions: Sessions;
  seats: Seats;
  log: Logger;
}

export function listeningDeps({
  settings,
  link,
  metrics,
  log,
}: ServiceContext<z.infer<z.ZodObject<typeof LISTENING_SETTINGS>>>): ListeningDeps {
  const seats = new Seats(settings.COUNTERFOIL_MCP_STREAMS_MAX);
  new Gauge({
    name: 'counterfoil_mcp_streams_open',
    help: 'MCP clients that are listening for a change to their tool list.',
    registers: [metrics],
    collect() {
      this.set(seats.count);
    },
  });
  return { sessions: new RedisSessions(link), seats, log };
}
