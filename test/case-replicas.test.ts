import fc from 'fast-check';
import { hashKey } from '#libs/auth';
import { expireRuns } from '#libs/casework';
import { NotReady, Refusal } from '#libs/contracts';
import { databases } from '#libs/testkit';
import { OPENER, twoReplicas } from './support/case-replicas.js';

const MINUTE = 60_000;
const URL = 'url: "https://worker.example/commands"';
const DEFINITIONS = {
  'cases/job.yaml': `
name: job
authorization: { admin: [desk], claim: [desk] }
bindings:
  - { name: own, capability: c, worker: { ${URL} }, permissionIntent: [spawn-sub-case], deadline: 90m }
  - { name: writer, capability: c, worker: { ${URL}, serviceAccount: bot }, permissionIntent: [read-context, write-context], deadline: 30m }
  - { name: claimer, capability: c, worker: { ${URL}, serviceAccount: bot }, permissionIntent: [read-context, claim-work-item], deadline: 3h }
`,
};
const GRANTS = { own: ['write'], writer: ['read', 'write'], claimer: ['claim', 'read'] };
const BINDINGS = Object.keys(GRANTS);

const steps = fc.array(
  fc.record({
    kind: fc.constantFrom(
      ...['start', 'complete', 'complete', 'complete', 'renew', 'wait', 'expire', 'spawn'],
      ...['close', 'race', 'late', 'late', 'lose'],
    ),
    replica: fc.constantFrom(0, 1),
    binding: fc.constantFrom(...BINDINGS),
    pick: fc.nat(20),
    crashAfter: fc.option(fc.nat(9), { freq: 2 }),
  }),
  { minLength: 6, maxLength: 14 },
);

/** A refusal is an answer. Anything else is a fault of ours. */
function answerOf(asking: Promise<unknown>) {
  return asking.catch((error) => (error instanceof Refusal ? error : Promise.reject(error)));
}

describe.each(databases)('two replicas on $name', ({ create }) => {
  let world;
  beforeAll(async () => (world = await twoReplicas(await create(), DEFINITIONS)));
  afterAll(() => world.close());

  const open = (replica = 0) =>
    world.replicas[replica].ask(OPENER, 'open', undefined, { body: { definition: 'job' } });
  const familyOf = async (id) => {
    const { table } = world.replicas[0].casework;
    return table.family((await table.find('acme', id)).record);
  };
  const isLive = (run) => !run.ended && run.expiresAt > world.clock.now;

  it('lets no token outlive its binding, and loses no grant to a sibling', async () => {
    const { replicas, clock, tokens, gifts, rights } = world;
    const seen = { ended: 0, shared: 0, crashes: 0, late: 0 };

    /** `doomed` are the runs that a crashed replica was ending. They may have lost their rights early. */
    async function check(id: string, doomed: Set<string>, isSettled: boolean) {
      const checkRun = async (record, run) => {
        if (record.state !== 'open') expect(run.ended).toBeDefined();
        const isDue = isSettled && isLive(run) && !doomed.has(run.id);
        if (isDue) expect(hashKey(tokens.get(run.id))).toBe(run.holder.hash);
        for (const { keys } of tokens.has(run.id) ? replicas : []) {
          const resolved = await answerOf(keys.resolve(tokens.get(run.id)));
          if (!isLive(run)) expect(resolved.body?.code).toBe('unauthorized');
          if (isDue) expect(resolved).toMatchObject({ id: run.id, expiresAt: run.expiresAt });
        }

        const siblings = record.runs.filter((each) => each.holder.name === run.holder.name && isLive(each));
        const worker = { ...OPENER, agent: run.holder.name, work: { caseId: record.id } };
        const held = await rights.held(worker, clock.now);
        expect(siblings.flatMap(({ binding }) => GRANTS[binding])).toEqual(expect.arrayContaining(held));
        if (isDue) expect(held).toEqual(expect.arrayContaining(GRANTS[run.binding]));
        if (run.ended) seen[siblings.length > 0 ? 'shared' : 'ended']++;
      };
      const family = await familyOf(id);
      await Promise.all(family.flatMap((record) => record.runs.map((run) => checkRun(record, run))));
    }

    async function play(id: string, doomed: Set<string>, { kind, replica, binding, pick, crashAfter }) {
      const [here, there] = [replicas[replica], replicas[1 - replica]];
      const family = await familyOf(id);
      const record = family[pick % family.length];
      const run = record.runs.findLast((each) => each.binding === binding);
      const token = tokens.get(run.id);
      const worker = token && (await answerOf(there.keys.resolve(token)));
      const asWorker = (operation, body) =>
        worker?.work ? here.ask(worker, operation, record.id, { body }) : Promise.resolve();
      const start = (on) => on.ask(OPENER, 'startBinding', record.id, { item: binding });
      const acts = {
        start: () => start(here),
        complete: () => asWorker('complete', { outcome: ['success', 'failure', 'decline'][pick % 3] }),
        renew: () => asWorker('renew'),
        spawn: () => asWorker('spawn', { definition: 'job' }),
        wait: async () => void (clock.now += (pick + 5) * 2 * MINUTE),
        expire: () => ((clock.now += 31 * MINUTE), expireRuns(here.casework)),
        close: () => here.ask(OPENER, pick % 2 ? 'close' : 'cancel', record.id),
        async race() {
          const spawn = there.ask(OPENER, 'spawn', record.id, { body: { definition: 'job' } });
          const asked = [start(there), spawn, here.ask(OPENER, 'close', id)];
          return (await Promise.all(asked.map(answerOf)))[2];
        },
        // A replica that had stalled wakes up, and makes its writes.
        late: () => Promise.all(gifts.map((gift) => (seen.late++, rights.give(gift)))),
        async lose() {
          gifts.length = 0;
          await world.loseRedis();
          await there.casework.catchUp();
        },
      };

      here.crashAfter(crashAfter ?? Infinity);
      const answer = await answerOf(acts[kind]());
      here.crashAfter(Infinity);
      const after = await familyOf(id);
      if (answer instanceof NotReady) {
        seen.crashes++;
        if (kind === 'complete') doomed.add(run.id);
        if (kind === 'close' || kind === 'race')
          for (const each of after.flatMap(({ runs }) => runs)) doomed.add(each.id);
      } else if (answer && !(answer instanceof Refusal)) {
        const closed = { close: record.id, race: id }[kind];
        const swept = after.filter((each) => [each.id, ...each.ancestors].includes(closed));
        expect(swept.filter(({ state }) => state === 'open')).toEqual([]);
        if (kind === 'complete')
          expect(after.flatMap(({ runs }) => runs).find((each) => each.id === run.id).ended).toBeDefined();
      }
      // First with no help from anyone, and then once the other replica has passed on the outbox.
      await check(id, doomed, false);
      await there.casework.catchUp();
      await check(id, doomed, true);
    }

    await fc.assert(
      fc.asyncProperty(steps, async (planned) => {
        gifts.length = 0;
        const { id } = await open();
        const doomed = new Set<string>();
        for (const step of planned) await play(id, doomed, step);
        await replicas[0].ask(OPENER, 'close', id).catch(() => undefined);
      }),
      { seed: 8, numRuns: 15, endOnFailure: true },
    );
    for (const count of Object.values(seen)) expect(count).toBeGreaterThan(5);
  }, 240_000);

  it('loses none of many context writes at once', async () => {
    const { id } = await open();
    const numbers = Array.from({ length: 40 }, (_, number) => number);
    await Promise.all(
      numbers.map((number) =>
        world.replicas[number % 2].ask(OPENER, 'writeContext', id, {
          body: { notes: { [`n${number}`]: number } },
        }),
      ),
    );
    const { notes } = await world.replicas[1].ask(OPENER, 'readContext', id);
    expect(notes).toEqual(Object.fromEntries(numbers.map((number) => [`n${number}`, number])));
    const { events } = await world.replicas[0].ask(OPENER, 'readEvents', id);
    const versions = events.filter(({ type }) => type === 'context_written').map(({ version }) => version);
    expect(versions).toEqual(numbers.map((number) => number + 2));
  });

  it('gives a work item to one of two who claim it at once', async () => {
    const [here, there] = world.replicas;
    const { id } = await open();
    const [{ runs }] = await familyOf(id);
    const worker = await there.keys.resolve(world.tokens.get(runs[2].id));
    await here.ask(OPENER, 'addWorkItem', id, { body: { title: 'Sign' } });
    const claims = [
      here.ask(OPENER, 'claimWorkItem', id, { item: '1' }),
      there.ask(worker, 'claimWorkItem', id, { item: '1' }),
    ];
    const answers = await Promise.all(claims.map(answerOf));
    expect(answers.map((each) => each.state ?? each.body.code).sort()).toEqual(['claimed', 'conflict']);
  });

  it('renews for an hour at a time up to the deadline, with the grants', async () => {
    const { replicas, clock, tokens, link } = world;
    const { id } = await open();
    const openedAt = clock.now;
    const [{ runs }] = await familyOf(id);
    const resolve = () => replicas[1].keys.resolve(tokens.get(runs[0].id));
    const grantsKey = link.keys.workspace(OPENER, `case-grants:${id}:${runs[0].holder.name}`);
    const ends = async () => [
      (await resolve()).expiresAt,
      await link.run((redis) => redis.pexpiretime(grantsKey)),
    ];
    expect(await ends()).toEqual([openedAt + 60 * MINUTE, openedAt + 60 * MINUTE]);

    for (const [waited, lasts] of [
      [20, 80],
      [70, 90],
      [89, 90],
    ]) {
      clock.now = openedAt + waited * MINUTE;
      await replicas[0].ask(await resolve(), 'renew', id);
      expect(await ends()).toEqual([openedAt + lasts * MINUTE, openedAt + lasts * MINUTE]);
    }
    clock.now = openedAt + 90 * MINUTE;
    await expect(resolve()).rejects.toMatchObject({ body: { code: 'unauthorized' } });
    await expireRuns(replicas[1].casework);
    expect((await familyOf(id))[0].runs.map(({ ended }) => ended.reason)).toEqual([
      'its deadline passed',
      'its deadline passed',
      'its token was not renewed',
    ]);
  });

  it('answers not_ready, and never forbidden, while Redis is empty', async () => {
    const [here, there] = world.replicas;
    const { id } = await open();
    const token = world.tokens.get((await familyOf(id))[0].runs[0].id);
    await world.loseRedis();
    const worker = await here.keys.resolve(token);
    await expect(here.ask(worker, 'readContext', id)).rejects.toBeInstanceOf(NotReady);
    await there.casework.catchUp();
    expect(await here.ask(worker, 'readContext', id)).toEqual({});
  });

  it('takes back a token that a stalled replica gives after its tombstone was lost', async () => {
    const [here, there] = world.replicas;
    const { id } = await open();
    const [run] = (await familyOf(id))[0].runs;
    const { rights, mirror } = here.casework;
    const { give } = rights;
    rights.give = async (gift) => {
      rights.give = give;
      await there.ask(OPENER, 'cancel', id);
      await world.loseRedis();
      await there.casework.catchUp();
      expect(await give(gift)).toBe(true);
      return true;
    };
    await mirror.carry({ workspace: 'acme', partition: 0 }, { action: 'binding_renewed', runId: run.id });
    await expect(here.keys.resolve(world.tokens.get(run.id))).rejects.toThrow('its binding has ended');
  });
});
