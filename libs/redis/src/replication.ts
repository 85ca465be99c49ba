import type { Redis } from 'ioredis';
import { Batcher } from '#libs/async';
import { NotReady } from '#libs/contracts';
import { errorOf } from './errors.js';
import { Script } from './script.js';

const REPLICA_WAIT_MS = 2000;
const BATCH_SIZE_MAX = 512;

/**
 * Lua that defines `history()`, which names the master's run of writes, and `failedOverSince(history)`.
 * A restart or a first replica renames the history too, but only a promotion keeps the old name beside it.
 */
export const HISTORY_LUA = `
local replicationInfo, replicationId
local function replication()
  replicationInfo = replicationInfo or redis.pcall('INFO', 'replication')
  return type(replicationInfo) == 'string' and replicationInfo or ''
end
local function history()
  replicationId = replicationId or string.match(replication(), 'master_replid:(%x+)') or ''
  return replicationId
end
local function failedOverSince(earlier)
  return earlier and earlier ~= history() and string.find(replication(), 'master_replid2:0*[1-9a-f]') ~= nil
end`;

/** A script whose writes replicas must have before they are acted on. It may be run twice, and writes each time. */
export class ReplicatedScript extends Script {
  /** `body` may use `HISTORY_LUA`, and must return something. */
  constructor(body: string) {
    super(
      'finishes',
      `local function run() ${body}
end
return {run(), string.find(replication(), 'state=online', 1, true) and 1 or 0}`,
      HISTORY_LUA,
    );
  }
}

/** `WAIT` vouches for all that came before the last write of its connection, so this makes one. */
export const MARK = new ReplicatedScript(`return redis.call('SET', KEYS[1], '', 'PX', 1000)`);
export const NOTHING = new ReplicatedScript('return 0');

export interface Replicated<T> {
  reply: T;
  /** False if too few replicas had the writes in time. They stand on the master all the same. */
  confirmed: boolean;
  waitedMs: number;
}

interface Write {
  script: ReplicatedScript;
  keys: string[];
  args: (string | number)[];
  result?: Replicated<unknown> | Error;
}

/** Runs scripts in batches, each followed by one `WAIT`, on a connection that nothing else needs meanwhile. */
export class ReplicaWaiter {
  private readonly batches = new Batcher<Write>((writes) => this.write(writes), BATCH_SIZE_MAX);

  constructor(
    private readonly connection: () => Promise<Redis>,
    private readonly replicas: number,
  ) {}

  async run<T>(script: ReplicatedScript, keys: string[], args: (string | number)[]): Promise<Replicated<T>> {
    const write: Write = { script, keys, args };
    await this.batches.add(write);
    if (write.result instanceof Error) throw write.result;
    return write.result as Replicated<T>;
  }

  // One pipeline, since WAIT vouches only for its own connection. With EVALSHA, a script that Redis had
  // forgotten would be sent again after the WAIT.
  private async write(writes: Write[]): Promise<void> {
    const pipeline = (await this.connection()).pipeline();
    for (const { script, keys, args } of writes) pipeline.eval(script.source, keys.length, ...keys, ...args);
    const startedAt = performance.now();
    const results = (await pipeline.wait(this.replicas, REPLICA_WAIT_MS).exec()) ?? [];
    const waitedMs = Math.ceil(performance.now() - startedAt);
    const [waitError, count] = results.at(-1) ?? [];
    // A WAIT that Redis refuses confirms nothing. One that is cut off says nothing.
    const outage = waitError && errorOf(waitError) instanceof NotReady ? waitError : undefined;
    for (const [at, write] of writes.entries()) {
      const [ownError, reply] = results[at] ?? [];
      const error = ownError ?? outage;
      write.result = error
        ? errorOf(error)
        : { reply: (reply as unknown[])[0], confirmed: Number(count) >= this.replicas, waitedMs };
    }
  }
}
