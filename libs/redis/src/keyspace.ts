import type { Home, StreamName } from '#libs/contracts';

/** Builds every Redis key. All keys of a partition share a hash tag, so one script may touch them. */
export class Keyspace {
  constructor(private readonly prefix: string) {}

  partition(partition: number, rest: string): string {
    return `${this.prefix}:{p${partition}}:${rest}`;
  }

  workspace({ partition, workspace }: Home, rest: string): string {
    return this.partition(partition, `ws:${workspace}:${rest}`);
  }

  stream(partition: number, name: StreamName | 'dead'): string {
    return this.partition(partition, name);
  }

  replies(partition: number, replica: string): string {
    return this.partition(partition, `replies:${replica}`);
  }

  /** A virtual key is looked up before its partition is known. */
  virtualKey(hash: string): string {
    return `${this.prefix}:key:${hash}`;
  }
}
