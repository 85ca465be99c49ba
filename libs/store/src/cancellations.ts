import { createHash } from 'node:crypto';
import type { Cancellations, CancellationWatch, Home, Id } from '#libs/contracts';
import { type RedisLink, Script, type WaitingLink } from '#libs/redis';
import { names } from './names.js';

const CANCEL = new Script(
  'finishes',
  `
local call, channel = unpack(KEYS)
local state = redis.call('HGET', call, 'state')
if not state or state == 'ended' or state == 'done' then return end
redis.call('HSET', call, 'cancelled', 1)
if state == 'sending' then redis.call('PUBLISH', channel, call) end`,
);

type Watchers = Map<string, Set<AbortController>>;

/** Announces on one channel for each partition, to which every edge and dispatch replica listens. */
export class RedisCancellations implements Cancellations {
  private readonly calls: Watchers = new Map();
  private readonly requests: Watchers = new Map();
  private readonly listener: WaitingLink;

  constructor(
    private readonly link: RedisLink,
    partitions: number[],
  ) {
    this.listener = link.forWaiting(this.channel(0));
    this.listener.subscribe(
      partitions.map((partition) => this.channel(partition)),
      (message) => (message === undefined ? this.catchUp() : this.hear(message)),
    );
  }

  async cancelCall(home: Home, receiptId: Id<'rcpt'>): Promise<void> {
    const keys = [names.call(this.link.keys, home, receiptId), this.channel(home.partition)];
    await this.link.eval(CANCEL, keys, []);
  }

  watchCall(home: Home, receiptId: Id<'rcpt'>): CancellationWatch {
    return watch(this.calls, names.call(this.link.keys, home, receiptId));
  }

  async cancelRequest(home: Home, name: string): Promise<void> {
    await this.link.run((redis) => redis.publish(this.channel(home.partition), requestOf(home, name)));
  }

  watchRequest(home: Home, name: string): CancellationWatch {
    return watch(this.requests, requestOf(home, name));
  }

  close(): void {
    this.listener.close();
  }

  private hear(name: string): void {
    const requests = this.requests.get(name);
    // Clients with one key and no session number their requests alike, and one must not cancel another's.
    if (requests && requests.size > 1) return;
    for (const watcher of this.calls.get(name) ?? requests ?? []) watcher.abort();
  }

  // What was announced while the listener was away is lost, but each call keeps its mark.
  private catchUp(): void {
    for (const call of this.calls.keys()) {
      this.link
        .run((redis) => redis.hexists(call, 'cancelled'))
        .then((isMarked) => isMarked === 1 && this.hear(call))
        .catch(() => undefined);
    }
  }

  private channel(partition: number): string {
    return this.link.keys.partition(partition, 'cancellations');
  }
}

/** A name holds a client's own request id, which may be of any length. */
function requestOf({ workspace }: Home, name: string): string {
  const whole = `${workspace} ${name}`;
  return whole.length <= 256 ? whole : createHash('sha256').update(whole).digest('hex');
}

function watch(watchers: Watchers, name: string): CancellationWatch {
  const watcher = new AbortController();
  const namesakes = watchers.get(name) ?? new Set();
  watchers.set(name, namesakes.add(watcher));
  return {
    signal: watcher.signal,
    stop() {
      if (namesakes.delete(watcher) && namesakes.size === 0) watchers.delete(name);
    },
  };
}
