import { Relay, tablesOf } from '#libs/admin';
import { KeyResolver } from '#libs/auth';
import { caseworkOf, serveCase } from '#libs/casework';
import { COMMAND_SEAL, newId, NotReady } from '#libs/contracts';
import { Database } from '#libs/sql';
import {
  Mirror,
  RedisApprovals,
  RedisBudgets,
  RedisCaseRights,
  RedisGrants,
  RedisKeyCache,
  ringsOf,
} from '#libs/store';
import { testLink } from '#libs/testkit';
import { generateVaultKeys, sealingKeyOf, SealingSettings } from '#libs/vault';
import { Unwrapper, unwrappingKeysOf, UnwrappingSettings } from '#libs/vault/unwrap';
import { compileWorkspace } from '#libs/workspace';

export const HOME = { workspace: 'acme', partition: 0 };
export const OPENER = { format: 1, id: newId('key'), ...HOME, agent: 'clerk', env: 'test', revoked: false };

const WORKSPACE = 'version: 1\nworkspace: acme\nenv: test\nagents: { clerk: { groups: [desk] } }\n';

/** Two replicas of control's case code on one database and one Redis, with a clock that the test moves. */
export async function twoReplicas(databaseUrl: string, definitions: Record<string, string>) {
  const { identity, recipient } = await generateVaultKeys();
  const vaultKey = sealingKeyOf(SealingSettings.parse({ COUNTERFOIL_VAULT_RECIPIENT: recipient }));
  const unwrapper = new Unwrapper(
    await unwrappingKeysOf(UnwrappingSettings.parse({ COUNTERFOIL_VAULT_IDENTITY: identity })),
  );
  const link = await testLink();
  const prefix = link.keys.virtualKey('').split(':')[0];
  const clock = { now: Date.now() };
  /** The token of each run whose COMMAND has been handed on. */
  const tokens = new Map<string, string>();
  /** Every write of rights that either replica has tried. */
  const gifts = [];
  const commands = {
    async add(_partition, { runId, sealed }) {
      const opened = await unwrapper.unwrap({ workspace: 'acme', name: COMMAND_SEAL }, sealed);
      tokens.set(runId, JSON.parse(JSON.parse(opened.reveal()).body).credential);
    },
  };

  async function startReplica() {
    const database = Database.open(databaseUrl);
    const own = await testLink({ prefix });
    const run = own.run.bind(own);
    let commandsLeft = Infinity;
    // The last command takes effect, and the replica never hears its answer.
    own.run = async (command) => {
      const left = commandsLeft--;
      const result = left > 0 ? await run(command) : undefined;
      if (left <= 1) throw new NotReady('this replica has crashed');
      return result;
    };
    const rights = new RedisCaseRights(own);
    const give = rights.give.bind(rights);
    rights.give = (gift) => (gifts.push(gift), give(gift));
    const casework = caseworkOf({
      database,
      vaultKey,
      rights,
      commands,
      caseJobs: { add: async () => undefined },
      serviceSecret: 's'.repeat(32),
      catchUp: () => relay.catchUp(),
      now: () => clock.now,
    });
    const keyCache = new RedisKeyCache(own);
    const relay = new Relay({
      cases: casework.mirror,
      tables: tablesOf(database),
      mirror: new Mirror(own),
      budgets: new RedisBudgets(own),
      approvals: new RedisApprovals(own),
      grants: new RedisGrants(own),
      ringOf: ringsOf(own),
      partitions: [0],
      keyCache,
    });
    const keys = new KeyResolver(keyCache, (hash) => casework.mirror.tokenByHash(hash), casework.now);
    return {
      casework,
      keys,
      /** It does nothing more in Redis, and commits nothing that waits for Redis, after this many commands. */
      crashAfter: (count: number) => void (commandsLeft = count),
      async ask(caller, operation: string, caseId?: string, { item = undefined, body = {} } = {}) {
        const request = {
          v: 1,
          operation,
          caller,
          caseId,
          item,
          query: {},
          gatewayUrl: 'http://127.0.0.1:1',
        };
        return JSON.parse((await serveCase(casework, { ...request, body: JSON.stringify(body) })).body);
      },
      close: () => (own.close(), database.close()),
    };
  }

  const replicas = [await startReplica(), await startReplica()];
  const { workspace, problems } = compileWorkspace({ 'workspace.yaml': WORKSPACE, ...definitions });
  expect(problems).toEqual([]);
  const { casework } = replicas[0];
  await tablesOf(casework.database).workspaces.apply(
    { ...HOME, env: 'test' },
    JSON.stringify(workspace),
    'admin',
  );
  await casework.catchUp();
  return {
    replicas,
    clock,
    tokens,
    gifts,
    link,
    rights: new RedisCaseRights(link),
    loseRedis: () => link.run(async (redis) => redis.del(await redis.keys(`${prefix}:*`))),
    close: () => (link.close(), Promise.all(replicas.map((replica) => replica.close()))),
  };
}
