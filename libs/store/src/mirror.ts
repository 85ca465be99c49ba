import { type Home, NotReady } from '#libs/contracts';
import { type RedisLink, Script } from '#libs/redis';
import { Filling } from './filling.js';
import { names } from './names.js';

// Longer than any permit that pins the snapshot can live.
const REPLACED_SNAPSHOT_KEPT_MS = 60 * 60_000;

// Replicas of control may race, so versions only move forward. SET clears the lifetime of a version put twice.
const PUT_SNAPSHOT = new Script(
  'admits',
  `
local heads, snapshot, replaced = unpack(KEYS)
local workspace, version, body, expected = unpack(ARGV)
local head = tonumber(redis.call('HGET', heads, workspace) or 0)
if head > tonumber(version) then return 'done' end
if head ~= tonumber(expected) then return 'raced' end
redis.call('PEXPIRE', replaced, ${REPLACED_SNAPSHOT_KEPT_MS})
redis.call('SET', snapshot, body)
redis.call('HSET', heads, workspace, version)
redis.call('PUBLISH', heads, workspace)
return 'done'`,
);

const PUT_SECRET = new Script(
  'admits',
  `
if tonumber(redis.call('HGET', KEYS[1], 'version') or 0) > tonumber(ARGV[1]) then return end
redis.call('HSET', KEYS[1], 'version', ARGV[1], 'sealed', ARGV[2])`,
);

const PUT_TURN = new Script(
  'finishes',
  `if tonumber(redis.call('HGET', KEYS[1], ARGV[1]) or 0) < tonumber(ARGV[2]) then redis.call('HSET', KEYS[1], ARGV[1], ARGV[2]) end`,
);

const NOTE_CARRIED = new Script(
  'finishes',
  `
if redis.call('EXISTS', KEYS[1]) == 0 then return end
if tonumber(redis.call('HGET', KEYS[1], 'carried') or 0) < tonumber(ARGV[1]) then redis.call('HSET', KEYS[1], 'carried', ARGV[1]) end`,
);

/** The masters have what was written, and a failover could lose it. */
export class Unreplicated extends NotReady {
  constructor() {
    super('the replicas of Redis do not answer');
  }
}

/** Control's writes to the copy of SQL that the call path reads. Each may be repeated. */
export class Mirror {
  constructor(private readonly link: RedisLink) {}

  async putSnapshot(home: Home, version: number, body: string): Promise<void> {
    const { keys } = this.link;
    const heads = names.heads(keys, home.partition);
    // A script must be given its keys, so the version to be replaced is read first.
    for (let result = 'raced'; result === 'raced';) {
      const head = Number(await this.link.run((redis) => redis.hget(heads, home.workspace)));
      result = await this.link.eval<string>(
        PUT_SNAPSHOT,
        [heads, names.snapshot(keys, home, version), names.snapshot(keys, home, head)],
        [home.workspace, version, body, head],
      );
    }
  }

  /** `sealed` is null for a secret that was deleted. */
  async putSecret(home: Home, name: string, version: number, sealed: string | null): Promise<void> {
    await this.link.eval(PUT_SECRET, [names.secret(this.link.keys, home, name)], [version, sealed ?? '']);
  }

  async putDisconnection(
    home: Home,
    { revocable, turn }: { revocable: string; turn: number },
  ): Promise<void> {
    await this.link.eval(PUT_TURN, [names.disconnections(this.link.keys, home)], [revocable, turn]);
  }

  /** Resolves once a failover would keep what has been written. */
  async awaitReplicas(): Promise<void> {
    if (!(await this.link.isReplicated())) throw new Unreplicated();
  }

  async noteCarried(partition: number, sequence: number): Promise<void> {
    await this.link.eval(NOTE_CARRIED, [names.filled(this.link.keys, partition)], [sequence]);
  }

  /** The highest sequence of the outbox that has reached the partition since it was filled. */
  async lastCarried(partition: number): Promise<number> {
    return Number(
      await this.link.run((redis) => redis.hget(names.filled(this.link.keys, partition), 'carried')),
    );
  }

  /** The installation that filled the partition, if any has. */
  async filledBy(partition: number): Promise<string | undefined> {
    const installation = await this.link.run((redis) =>
      redis.hget(names.filled(this.link.keys, partition), 'installation'),
    );
    return installation ?? undefined;
  }

  /** Runs `fill`, then opens the partition to calls. False if another replica did so first, or Redis lost its data again. */
  fill(partition: number, installation: string, fill: (filling: Filling) => Promise<void>): Promise<boolean> {
    return Filling.run(this.link, partition, installation, fill);
  }
}
