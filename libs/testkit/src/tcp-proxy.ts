import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

interface Pair {
  near: Socket;
  far: Socket;
}

const ignore = (): void => undefined;

/**
 * Passes TCP connections on to ports of loopback, each in turn, as a Kubernetes Service does.
 * It knows nothing of requests, so it repeats none.
 */
export class TcpProxy {
  /** Says whether what the near side sends is lost on the way, after `tap` has read it. */
  swallow?: () => boolean;
  private readonly pairs = new Set<Pair>();
  private readonly server = createServer({ noDelay: true }, (near) => this.join(near));
  private turn = 0;

  private constructor(
    private readonly ports: () => number[],
    private readonly tap?: () => (chunk: Buffer) => void,
  ) {}

  /** `tap` gives a reader of all that one connection sends. */
  static async start(ports: () => number[], tap?: () => (chunk: Buffer) => void): Promise<TcpProxy> {
    const proxy = new TcpProxy(ports, tap);
    await once(proxy.server.listen(0, '127.0.0.1'), 'listening');
    return proxy;
  }

  get port(): number {
    return (this.server.address() as AddressInfo).port;
  }

  get isInUse(): boolean {
    return this.pairs.size > 0;
  }

  /** Loses the answers on the open connections for a while, so that work is done unheard. Then resets them. Says whether there were any. */
  async cut(deafMs: number): Promise<boolean> {
    const pairs = [...this.pairs];
    for (const { near, far } of pairs) far.unpipe(near).resume();
    await sleep(deafMs);
    for (const { near } of pairs) near.resetAndDestroy();
    return pairs.length > 0;
  }

  /** Ends the open connections at the far side, and tells the near side nothing, as when a host vanishes. Says whether there were any. */
  silence(): boolean {
    const pairs = [...this.pairs].filter(({ far }) => !far.destroyed);
    for (const { near, far } of pairs) far.unpipe(near).removeAllListeners('close').destroy();
    return pairs.length > 0;
  }

  async stop(): Promise<void> {
    for (const { near } of this.pairs) near.destroy();
    await once(this.server.close(), 'close');
  }

  private join(near: Socket): void {
    const ports = this.ports();
    const port = ports[this.turn++ % ports.length];
    near.on('error', ignore);
    if (port === undefined) return void near.resetAndDestroy();
    const far = connect({ host: '127.0.0.1', port, noDelay: true }).on('error', ignore);
    const pair = { near, far };
    this.pairs.add(pair);
    const read = this.tap?.();
    far.pipe(near);
    near.on('data', (chunk) => {
      read?.(chunk);
      if (far.writable && !this.swallow?.()) far.write(chunk);
    });
    near.on('end', () => far.end());
    far.on('close', () => near.destroySoon());
    near.on('close', () => {
      this.pairs.delete(pair);
      far.destroy();
    });
  }
}
