import { accountOf, endingWithout, errorBody, newId, NotReady } from '#libs/contracts';
import { eventually, LocalRedis, testLink } from '#libs/testkit';
import { Mirror, RedisBudgets, reservationsOf, ringsOf } from './index.js';

const LONG = 600_000;
const home = { workspace: 'acme', partition: 0 };
const caller = { v: 1, workspace: 'acme', agent: 'a', keyId: newId('key'), replyTo: newId('rep') };
let redis, master;
const links = [];

async function linkTo(server, replicas = undefined) {
  const link = await testLink({ url: `redis://${server.address}`, prefix: 'cf', replicas });
  links.push(link);
  return link;
}

async function permitted(link) {
  const [ring, call] = [ringsOf(link)(0), { ...caller, kind: 'tool_call', receiptId: newId('rcpt') }];
  await ring.enqueue(call, { timeoutMs: LONG, backlogBytesMax: 1e6 });
  await ring.admit(
    call,
    { ...call, kind: 'tool_permit', decision: { snapshotVersion: 1 } },
    { approvals: [], charges: [] },
  );
  return call;
}

const fence = (link, call, isRead = false) => ringsOf(link)(0).fence(call, newId('att'), isRead);
const waitsOf = async (server) =>
  Number(/cmdstat_wait:calls=(\d+)/.exec(await server.command('INFO', 'commandstats'))?.[1] ?? 0);

beforeEach(async () => {
  redis = await LocalRedis.start({ cluster: false });
  [master] = redis.masters;
  const mirror = new Mirror(await linkTo(master));
  await mirror.fill(0, 'test', () => mirror.putSnapshot(home, 1, '{}'));
});
afterEach(async () => {
  for (const link of links.splice(0)) link.close();
  await redis.stop();
});

it('waits for no replica where there is none, and shares a WAIT among fences where there is one', async () => {
  const link = await linkTo(master);
  expect((await fence(link, await permitted(link))).kind).toBe('send');
  await new Mirror(link).awaitReplicas();
  expect(await waitsOf(master)).toBe(0);

  const calls = await Promise.all(Array.from({ length: 200 }, () => permitted(link)));
  const replica = await redis.addReplica(master);
  const fenced = await Promise.all(calls.map((call) => fence(link, call)));
  expect(fenced).toMatchObject(calls.map(() => ({ kind: 'send', sentBefore: false })));
  expect(await waitsOf(master)).toBeGreaterThan(0);
  expect(await waitsOf(master)).toBeLessThan(10);
  const last = link.keys.workspace(home, `call:${calls.at(-1).receiptId}`);
  expect(await replica.command('HGET', last, 'state')).toContain('sending');
});

it.each([
  [undefined, 'unconfirmed'],
  [1, 'unconfirmed'],
  [0, 'send'],
])('with %s replicas required and a frozen one, the fence gives %s', async (replicas, kind) => {
  (await redis.addReplica(master)).signal('SIGSTOP');
  const link = await linkTo(master, replicas);
  const [fenced, [awaited]] = await Promise.all([
    fence(link, await permitted(link)),
    Promise.allSettled([new Mirror(link).awaitReplicas()]),
  ]);
  expect([fenced.kind, awaited.status]).toEqual([kind, kind === 'send' ? 'fulfilled' : 'rejected']);
});

it('takes a WAIT that Redis refuses for no confirmation', async () => {
  await redis.addReplica(master);
  await master.command('ACL', 'SETUSER', 'default', '-wait');
  const link = await linkTo(master, 1);
  expect((await fence(link, await permitted(link))).kind).toBe('unconfirmed');
});

it("gives back a model call's reservation if too few replicas have its start", async () => {
  await redis.addReplica(master);
  const link = await linkTo(master, 2);
  const reservations = reservationsOf(link)(0);
  const reserved = async () => new RedisBudgets(link).standingOf(home, accountOf('workspace', 'acme'));
  const call = { ...caller, id: newId('att'), snapshotVersion: 1, reservedMicroUsd: 70, reservedTokens: 0 };
  await reservations.ask(call, LONG);
  await reservations.reserve(call, call, { budgets: {} }, LONG);
  expect(await reserved()).toEqual({ spentMicroUsd: 0, reservedMicroUsd: 70 });
  expect(await reservations.start(call, newId('att'), LONG)).toBe('unconfirmed');
  expect(await reserved()).toEqual({ spentMicroUsd: 0, reservedMicroUsd: 0 });
});

it('sends no write twice when the promoted replica never had its fence', async () => {
  const replica = await redis.addReplica(master);
  const old = await linkTo(master);
  const [write, read, refused] = [await permitted(old), await permitted(old), await permitted(old)];
  expect(await old.isReplicated()).toBe(true);
  await redis.promote(replica);
  const hasty = await linkTo(master, 0);
  expect((await fence(hasty, write)).kind).toBe('send');

  const link = await linkTo(replica);
  const ring = ringsOf(link)(0);
  expect(await ring.stateOf(write)).toBe('permitted');
  expect((await fence(link, write)).kind).toBe('was_sending');
  expect(await fence(link, read, true)).toMatchObject({ kind: 'send', sentBefore: true });
  const ending = endingWithout('not_sent', errorBody('overloaded', 'Full.'));
  expect(await ring.end({ ...refused, kind: 'outcome', ending }, { state: 'permitted' })).toMatchObject({
    kind: 'elsewhere',
    state: 'sending',
  });
  expect(await fence(link, await permitted(link))).toMatchObject({ kind: 'send', sentBefore: false });
});

it('takes a restart for no failover', async () => {
  const link = await linkTo(master);
  const call = await permitted(link);
  await redis.restart();
  await eventually(() => link.run((client) => client.ping()));
  expect(await fence(link, call)).toMatchObject({ kind: 'send', sentBefore: false });
});

describe('an enqueue that is repeated, as its answer was lost', () => {
  const bounds = { timeoutMs: LONG, backlogBytesMax: 1e6 };
  const newCall = () => ({ ...caller, kind: 'tool_call', receiptId: newId('rcpt') });

  /** A ring whose link the test can swap, and a way to write to it unheard. */
  async function deafRing() {
    const wire = { link: await linkTo(master), fault: undefined };
    const ring = ringsOf({
      keys: wire.link.keys,
      reaches: () => true,
      eval: (...run) => wire.link.eval(...run),
      async evalBatched(...run) {
        const { fault } = wire;
        const reply = fault === 'swallowed' ? undefined : await wire.link.evalBatched(...run);
        if (fault) throw new NotReady('Redis cannot answer', new Error('Connection is closed.'));
        return reply;
      },
    })(0);
    async function unsure(fault) {
      const call = newCall();
      wire.fault = fault;
      await expect(ring.enqueue(call, bounds)).rejects.toThrow(NotReady);
      wire.fault = undefined;
      return call;
    }
    return { wire, ring, unsure };
  }

  it('is not written to a partition that was wiped and filled again', async () => {
    const { wire, ring, unsure } = await deafRing();
    const call = await unsure('unheard');
    await master.command('FLUSHALL');
    await new Mirror(wire.link).fill(0, 'test', async () => undefined);
    expect(await ring.enqueue(newCall(), bounds)).toBe('queued');
    expect(await ring.enqueue(call, bounds)).toBe('lost');
    expect(await ringsOf(wire.link)(0).stateOf(call)).toBe('done');
    expect(await ring.enqueue(await unsure('swallowed'), bounds)).toBe('queued');
  });

  it('is not written to a promoted replica that never had it', async () => {
    const replica = await redis.addReplica(master);
    const { wire, ring, unsure } = await deafRing();
    const passedOn = await unsure('unheard');
    expect(await wire.link.isReplicated()).toBe(true);
    await redis.promote(replica);
    const leftBehind = await unsure('unheard');
    wire.link = await linkTo(replica);
    expect(await ring.enqueue(passedOn, bounds)).toBe('queued');
    expect(await ring.enqueue(leftBehind, bounds)).toBe('lost');
  });

  it('is written after a restart', async () => {
    const { wire, ring, unsure } = await deafRing();
    const call = await unsure('swallowed');
    await redis.restart();
    await eventually(() => wire.link.run((client) => client.ping()));
    expect(await ring.enqueue(call, bounds)).toBe('queued');
  });
});
