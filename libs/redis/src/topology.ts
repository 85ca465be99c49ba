import { EventEmitter } from 'node:events';
import { checkServerIdentity, type ConnectionOptions, createSecureContext } from 'node:tls';
import { type Cluster, Redis, type RedisOptions } from 'ioredis';
import { PIPELINING } from './batches.js';
import { type Address, type Endpoint, nameOf, parseAddress } from './address.js';
import { backOff, ClusterMap } from './cluster.js';
import { connectorOf, type Info } from './connector.js';
import { faultOf, HUNG_UP } from './faults.js';
import type { RedisAccess } from './settings.js';

const SOCKET_TIMEOUT_MS = 10_000;

/** Callers decide what an outage means, so nothing waits or is retried behind their backs. */
export const IMPATIENT = {
  enableOfflineQueue: false,
  maxRetriesPerRequest: 0,
  socketTimeout: SOCKET_TIMEOUT_MS,
} satisfies RedisOptions;

/** The options of a client that finds its own way to one master. */
export interface Connecting extends Pick<RedisOptions, 'Connector' | 'reconnectOnError' | 'socketTimeout'> {
  url: string;
  retryStrategy: (tries: number) => number;
}

/** Says that the server is no longer the one for this command, which has not run. */
export const isMisdirected = (error: Error): boolean => /^(MOVED|READONLY)\b/.test(error.message);

const isPrimary = (info: Info): boolean => info.role !== 'slave';

/** Finds out what is behind `REDIS_URL`, one primary or a Cluster, and keeps the connection for commands. */
export class Topology extends EventEmitter<{ ready: []; fault: [cause: string] }> {
  closed = false;
  private readonly address: Address;
  private readonly tls?: ConnectionOptions;
  private readonly first: Redis;
  private cluster?: ClusterMap;
  private endpoint: Endpoint;
  /** What is wrong with the try in progress, and what was with each host before it. */
  private fault?: string;
  private faults: string[] = [];
  private isTrying = true;

  constructor({ url, tls }: RedisAccess) {
    super();
    this.setMaxListeners(0);
    const { endpoints, secure } = (this.address = parseAddress(url));
    this.endpoint = endpoints[0];
    if (secure) this.tls = tlsOf(endpoints, tls);
    const locate = (tries: number): Promise<Endpoint> => {
      [this.endpoint, this.fault, this.isTrying] = [this.listed(tries), undefined, true];
      return Promise.resolve(this.endpoint);
    };
    this.first = new Redis(this.address.url, {
      ...this.optionsOf(locate, (info) => this.examine(info)),
      ...IMPATIENT,
      ...PIPELINING,
    })
      .on('error', (error) => (this.fault ??= faultOf(error, this.address)))
      .on('close', () => this.countFailure())
      .on('ready', () => {
        [this.faults, this.isTrying] = [[], false];
        this.emit('ready');
      });
  }

  get client(): Redis | Cluster {
    // With no map of the slots, a Cluster's client would hold commands. The closed one refuses them.
    return this.cluster?.client.slots.length ? this.cluster.client : this.first;
  }

  get connected(): boolean {
    return this.cluster?.connected ?? this.first.status === 'ready';
  }

  reaches(key: string): boolean {
    return this.cluster?.reaches(key) ?? this.connected;
  }

  /** Numbers whose keys, as `keyOf` makes them, lie on every master between them. */
  spread(keyOf: (number: number) => string): number[] {
    return [...new Set([0, ...(this.cluster?.oneForEachMaster(keyOf) ?? [])])];
  }

  masters(): { name: string; client: Redis }[] {
    if (!this.cluster) return [{ name: nameOf(this.endpoint), client: this.first }];
    return this.cluster
      .masters()
      .map((client) => ({ name: `${client.options.host}:${client.options.port}`, client }));
  }

  /**
   * For a plain connection to whichever master holds `key`. A client of the whole Cluster for each stream
   * and queue would cost a map of the slots and a socket to every node.
   */
  connectionFor(key: string): Connecting {
    const locate = async (tries: number): Promise<Endpoint> =>
      (await this.cluster?.locate(key, tries > 0)) ?? this.endpoint;
    return { url: this.address.url, ...this.optionsOf(locate, isPrimary) };
  }

  close(): void {
    this.closed = true;
    if (this.cluster) this.cluster.close();
    else this.first.disconnect();
  }

  private listed(tries: number): Endpoint {
    const { endpoints } = this.address;
    return endpoints[tries % endpoints.length] ?? endpoints[0];
  }

  private optionsOf(locate: (tries: number) => Promise<Endpoint>, accept: (info: Info) => boolean) {
    const { tls, address } = this;
    return {
      Connector: connectorOf({ tls, family: address.family, locate, accept }),
      retryStrategy: backOff,
      reconnectOnError: isMisdirected,
    } satisfies RedisOptions;
  }

  private examine(info: Info): boolean {
    if (info.cluster_enabled !== '1') {
      if (!isPrimary(info)) this.fault = 'it is a replica. REDIS_URL must lead to the primary.';
      return isPrimary(info);
    }
    if (this.address.db === 0) this.joinCluster();
    else this.fault = 'it is a Cluster, which has only database 0. Take the number out of REDIS_URL.';
    return false;
  }

  private joinCluster(): void {
    const { endpoints, username, password, family } = this.address;
    const seeds = endpoints.filter((endpoint) => 'host' in endpoint);
    if (seeds.length === 0) {
      this.fault = 'it is a Cluster, so REDIS_URL must give a host and not a socket.';
      return;
    }
    this.first.disconnect();
    if (this.closed) return;
    const options = { username, password, family, tls: this.tls, socketTimeout: SOCKET_TIMEOUT_MS };
    this.cluster = new ClusterMap(seeds, options, {
      onReady: () => this.emit('ready'),
      onFault: (error, node) => {
        // While it starts, the client tries the URL's hosts in turn, and any of them may be down.
        if (node && this.cluster?.client.status === 'connecting') return;
        this.emit('fault', (node ? `${node}: ` : '') + faultOf(error, this.address));
      },
    });
  }

  // Where the URL lists several hosts, there is no fault until each has been tried.
  private countFailure(): void {
    if (this.closed || this.cluster || !this.isTrying) return;
    const { length } = this.address.endpoints;
    const fault = this.fault ?? faultOf(new Error(HUNG_UP), this.address);
    this.faults.push(length > 1 ? `${nameOf(this.endpoint)}: ${fault}` : fault);
    if (this.faults.length >= length) this.emit('fault', this.faults.splice(0).sort().join('; '));
  }
}

function tlsOf(endpoints: Endpoint[], pem: RedisAccess['tls']): ConnectionOptions {
  const listed = endpoints.flatMap((endpoint) => ('host' in endpoint ? endpoint.host : []));
  return {
    secureContext: createSecureContext(pem),
    // A Cluster announces its nodes by address, while their certificates often have only the URL's name.
    checkServerIdentity: (host, cert) =>
      listed.some((name) => !checkServerIdentity(name, cert)) ? undefined : checkServerIdentity(host, cert),
  };
}
