import { connect, isIP, type Socket } from 'node:net';
import { type ConnectionOptions, connect as connectSecurely } from 'node:tls';
import { AbstractConnector, type RedisOptions } from 'ioredis';
import type { Endpoint } from './address.js';

const DISCONNECT_TIMEOUT_MS = 2000;

/** The fields of `INFO`. */
export type Info = Partial<Record<string, string>>;

export interface Route {
  tls?: ConnectionOptions;
  family?: number;
  /** Where try number `tries` goes, counted from 0. It must not reject. */
  locate(tries: number): Promise<Endpoint>;
  /** Whether to stay with the server that answered. */
  accept(info: Info): boolean;
}

/** Has a connection ask where to go each time that it connects, so that it can follow a failover. */
export function connectorOf(route: Route): RedisOptions['Connector'] {
  return class extends AbstractConnector {
    private tries = 0;

    constructor() {
      super(DISCONNECT_TIMEOUT_MS);
    }

    override check(info: Info): boolean {
      return route.accept(info);
    }

    async connect(): Promise<Socket> {
      this.connecting = true;
      const endpoint = await route.locate(this.tries++);
      if (!this.isWanted()) throw new Error('Connection is closed.');
      const options = { ...endpoint, family: route.family };
      const servername = 'host' in endpoint && !isIP(endpoint.host) ? endpoint.host : undefined;
      const stream = route.tls ? connectSecurely({ ...options, servername, ...route.tls }) : connect(options);
      // The client listens a moment later, and for one error only.
      stream.on('error', (error: Error) => (this.firstError = error));
      return (this.stream = stream);
    }

    private isWanted(): boolean {
      return this.connecting;
    }
  };
}
