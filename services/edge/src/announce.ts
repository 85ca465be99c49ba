import type { AddressInfo } from 'node:net';
import type { FastifyInstance } from 'fastify';
import { repeat } from '#libs/async';
import type { ServiceContext } from '#libs/runtime';
import { EDGE_ADDRESS_KEPT_MS, RedisEdgeAddress } from '#libs/store';

/** Tells control where agents reach the gateway. A socket's address says that only on loopback. */
export function announceAddress(
  { server }: FastifyInstance,
  { link, settings, onStop }: ServiceContext<{ COUNTERFOIL_PUBLIC_URL?: string }>,
): void {
  server.once('listening', () => {
    const { address, port } = server.address() as AddressInfo;
    const url =
      settings.COUNTERFOIL_PUBLIC_URL?.replace(/\/+$/, '') ??
      (address === '127.0.0.1' && `http://${address}:${port}`);
    if (!url) return;
    const announce = (): Promise<void> => new RedisEdgeAddress(link).announce(url);
    // No call depends on it, and an outage of Redis is reported elsewhere.
    const ignore = (): void => undefined;
    announce().catch(ignore);
    const announcing = repeat(EDGE_ADDRESS_KEPT_MS / 4, announce, ignore);
    onStop(() => announcing.stop());
  });
}
