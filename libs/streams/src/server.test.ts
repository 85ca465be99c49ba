import 'reflect-metadata';
import { jest } from '@jest/globals';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Ctx, EventPattern, MessagePattern, Payload } from '@nestjs/microservices';
import { lastValueFrom } from 'rxjs';
import { z } from 'zod';
import { NotReady } from '#libs/contracts';
import { capturedLog, eventually, LocalRedis, testLink } from '#libs/testkit';
import { Group } from './group.js';
import { backlogOf, StreamController, StreamsClient, StreamsServer } from './index.js';

const schema = z.looseObject({ n: z.int(), traceparent: z.string().optional() });
const TRACEPARENT = `00-${'ab'.repeat(16)}-${'cd'.repeat(8)}-01`;
const HOUR_MS = 3_600_000;
const range = (length) => Array.from({ length }, (_, n) => n);

let link, log, stream, cleanUps;
async function use(options) {
  link = await testLink(options);
  stream = link.keys.stream(0, 'calls');
  const opened = link;
  cleanUps.push(() => opened.close());
}
beforeEach(() => {
  [cleanUps, log] = [[], capturedLog()];
  return use();
});
afterEach(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
  jest.restoreAllMocks();
});

const redis = (...command) => link.run((client) => client.call(...command));
const add = (...numbers) => Promise.all(numbers.map((n) => redis('XADD', stream, '*', 'm', `{"n":${n}}`)));
const pending = async (group = 'workers') =>
  (await redis('XPENDING', stream, group, '-', '+', 1000)).map(([, consumer, idleMs, deliveries]) => ({
    consumer,
    idleMs,
    deliveries,
  }));
const emptied = () => eventually(async () => expect(await redis('XLEN', stream)).toBe(0));
const deadLetters = async () =>
  (await redis('XRANGE', link.keys.stream(0, 'dead'), '-', '+')).map(([, fields]) => fields.at(-1));

function serverOf({ group = 'workers', leaseMs = 2000, drainMs = 0, partitions = [0], ...more }) {
  const subscriptions = [more.streams ?? 'calls']
    .flat()
    .map((name) => ({ stream: name, schema, concurrency: 8, ...more }));
  return new StreamsServer({ link, group, partitions, subscriptions, leaseMs, drainMs, log });
}

/** `seen` lists each delivery as it starts. */
async function serve(handle = () => undefined, options = {}) {
  const server = serverOf(options);
  const seen = [];
  server.addHandler('calls', async (message, context) => {
    seen.push(message.n);
    await handle(message, context);
  });
  await server.listen(() => undefined);
  cleanUps.push(() => server.close());
  return {
    seen,
    close: () => server.close(),
    saw: (numbers) => eventually(() => expect(seen).toEqual(numbers)),
  };
}

function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

/** Leaves entries with a consumer that died an hour ago, after so many deliveries. */
async function abandon(numbers, deliveries = 1) {
  const ids = await add(...numbers);
  await redis('XGROUP', 'CREATE', stream, 'workers', '0');
  await redis('XREADGROUP', 'GROUP', 'workers', 'gone', 'STREAMS', stream, '>');
  await redis('XCLAIM', stream, 'workers', 'gone', 0, ...ids, 'IDLE', HOUR_MS, 'RETRYCOUNT', deliveries);
}

describe('delivery', () => {
  it('reads what came before the group existed, in order and in batches', async () => {
    const read = jest.spyOn(Group.prototype, 'read');
    await add(...range(300));
    await (await serve(undefined, { concurrency: 1000 })).saw(range(300));
    const batches = await Promise.all(read.mock.results.map(({ value }) => value));
    expect(batches.map(({ length }) => length).filter(Boolean)).toEqual([128, 128, 44]);
    await emptied();
  });

  it('gives each message to one replica of each group', async () => {
    for (const group of ['workers', 'audit']) await redis('XGROUP', 'CREATE', stream, group, '0', 'MKSTREAM');
    const { open, opened } = gate();
    const options = { leaseMs: HOUR_MS };
    const replicas = [await serve(() => opened, options), await serve(() => opened, options)];
    const audit = await serve(undefined, { ...options, group: 'audit' });
    await add(...range(100));
    await eventually(() => expect(replicas.map(({ seen }) => seen.length)).toEqual([8, 8]));
    open();
    await emptied();
    expect(replicas.flatMap(({ seen }) => seen).sort((a, b) => a - b)).toEqual(range(100));
    expect(audit.seen).toEqual(range(100));
  });

  it('takes no more than it has room for, and leaves the rest as backlog', async () => {
    const gates = range(10).map(gate);
    await add(...range(10));
    const worker = await serve(({ n }) => gates[n].opened, { concurrency: 3 });
    await worker.saw([0, 1, 2]);
    await eventually(async () => expect((await backlogOf(link, stream)).ageMs).toBeGreaterThan(300));
    expect(await pending()).toHaveLength(3);
    gates[1].open();
    await worker.saw([0, 1, 2, 3]);
    for (const { open } of gates) open();
    await eventually(async () => expect(await backlogOf(link, stream)).toEqual({ pending: 0, ageMs: 0 }));
  });

  it('carries on after Redis has lost the stream', async () => {
    const worker = await serve();
    await add(1);
    await emptied();
    await redis('DEL', stream);
    await add(2);
    await worker.saw([1, 2]);
    expect(log.lines).toEqual([]);
  });
});

describe('leases', () => {
  it("reclaims all of a dead consumer's entries, within its own room", async () => {
    await abandon(range(20));
    const { open, opened } = gate();
    const worker = await serve(() => opened, { leaseMs: HOUR_MS / 2 });
    await worker.saw(range(8));
    open();
    await worker.saw(range(20));
    await emptied();
  });

  it('keeps a slow message from other replicas for as long as its handler lives', async () => {
    const { open, opened } = gate();
    const [id] = await add(1);
    await (await serve(() => opened, { concurrency: 1, leaseMs: 400 })).saw([1]);
    const rival = await serve(undefined, { leaseMs: 2000 });
    await eventually(() => expect(Date.now() - parseInt(id)).toBeGreaterThan(4000));
    expect(await pending()).toMatchObject([{ deliveries: 1 }]);
    open();
    await emptied();
    expect(rival.seen).toEqual([]);
  });
});

describe('failure', () => {
  const fail = ({ n }) => n === 0 && Promise.reject(new Error('poison'));

  it('gives up after five attempts, says so first, and holds up no other message', async () => {
    const given = [];
    const giveUp = async ({ n }) => void given.push([n, await deadLetters()]);
    await add(0, 1);
    const worker = await serve(fail, { leaseMs: 400, giveUp });
    await emptied();
    expect(worker.seen).toEqual([0, 1, 0, 0, 0, 0]);
    expect(given).toEqual([[0, []]]);
    expect(await deadLetters()).toEqual(['{"n":0}']);
  });

  it('counts the deliveries that killed their consumers', async () => {
    await abandon([7], 5);
    const worker = await serve();
    await emptied();
    expect([worker.seen, await deadLetters()]).toEqual([[], ['{"n":7}']]);
  });

  it('keeps a message until its giving up has worked', async () => {
    const giveUp = jest.fn().mockRejectedValueOnce(new Error('no receipt')).mockResolvedValue();
    await abandon([7], 5);
    await serve(undefined, { leaseMs: 400, giveUp });
    await emptied();
    expect(giveUp).toHaveBeenCalledTimes(2);
  });

  it('dead-letters what it cannot read, and logs none of it', async () => {
    const texts = ['PRIVATE, and not JSON', '{"n":"PRIVATE"}'];
    for (const text of texts) await redis('XADD', stream, '*', 'm', text);
    const giveUp = jest.fn();
    const worker = await serve(undefined, { leaseMs: 400, giveUp });
    await emptied();
    expect([worker.seen, giveUp.mock.calls, (await deadLetters()).sort()]).toEqual([[], [], texts]);
    expect(log.lines.map(({ fields }) => fields.err?.stack).join()).not.toContain('PRIVATE');
  });

  it('never gives up on a stream that must lose nothing', async () => {
    await abandon([0], 1000);
    const handle = jest.fn().mockRejectedValueOnce(new Error('fault'));
    const worker = await serve(handle, { leaseMs: 400, neverGiveUp: true });
    await emptied();
    expect([worker.seen, await deadLetters()]).toEqual([[0, 0], []]);
  });

  it("counts no attempt for a dependency's outage, even on the last one", async () => {
    await abandon([0], 4);
    let outages = 6;
    const worker = await serve(() => outages-- > 0 && Promise.reject(new NotReady('SQL is away')));
    await emptied();
    expect([worker.seen.length, await deadLetters(), log.lines]).toEqual([7, [], []]);
  });

  it('gives live consumers a lease in which to renew after Redis has been away', async () => {
    const own = await LocalRedis.start();
    cleanUps.push(() => own.stop());
    await use({ url: own.url });
    const options = { leaseMs: HOUR_MS / 2 };
    const ids = await add(1);
    await redis('XGROUP', 'CREATE', stream, 'workers', '0');
    await redis('XREADGROUP', 'GROUP', 'workers', 'live', 'STREAMS', stream, '>');
    const rival = await serve(undefined, options);
    await own.restart();
    // As it would stand after an outage of an hour.
    await eventually(() => redis('XCLAIM', stream, 'workers', 'live', 0, ...ids, 'IDLE', HOUR_MS));
    await add(2);
    await rival.saw([2]);
    await eventually(async () => expect((await pending())[0].idleMs).toBeGreaterThan(HOUR_MS + 3000));
    expect([rival.seen, await pending()]).toMatchObject([[2], [{ consumer: 'live' }]]);
  });
});

describe('trimming', () => {
  const left = async () => (await redis('XRANGE', stream, '-', '+')).map(([, [, m]]) => JSON.parse(m).n);
  const leaves = (numbers) => eventually(async () => expect(await left()).toEqual(numbers));

  it('frees what is done behind a slow message, and keeps what is pending or unread', async () => {
    await add(...range(6));
    await serve(({ n }) => (n === 1 || n === 3) && gate().opened, { concurrency: 2 });
    await leaves([1, 3, 4, 5]);
  });

  it('cuts only what every group has acknowledged', async () => {
    const ids = await add(...range(5));
    await redis('XGROUP', 'CREATE', stream, 'audit', '0');
    await redis('XREADGROUP', 'GROUP', 'audit', 'slow', 'COUNT', 3, 'STREAMS', stream, '>');
    await redis('XACK', stream, 'audit', ids[0], ids[2]);
    await (await serve()).saw(range(5));
    await leaves([1, 2, 3, 4]);
    await redis('XACK', stream, 'audit', ids[1]);
    await leaves([3, 4]);
  });

  it('refuses to write to a full stream, rather than cut it', async () => {
    await add(...range(10_000));
    const sent = lastValueFrom(new StreamsClient(link).emit({ stream: 'calls', partition: 0 }, { n: 1 }));
    await expect(sent).rejects.toBeInstanceOf(NotReady);
    expect(await left()).toEqual(range(10_000));
  });
});

describe('draining', () => {
  it('finishes and acknowledges the work in hand, and takes no more', async () => {
    const { open, opened } = gate();
    await add(1, 2);
    const worker = await serve(() => opened, { concurrency: 1, drainMs: HOUR_MS });
    await worker.saw([1]);
    const closing = worker.close();
    open();
    await closing;
    expect([worker.seen, await pending(), await redis('XLEN', stream)]).toEqual([[1], [], 1]);
  });

  it('ends at its bound, and hands over what was stopped with no attempt counted', async () => {
    const handlers = [
      () => gate().opened,
      (signal) => new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason))),
      (signal) => new Promise((resolve) => signal.addEventListener('abort', resolve)),
    ];
    await add(0, 1, 2);
    const options = { leaseMs: HOUR_MS, drainMs: 50 };
    const worker = await serve(({ n }, { signal }) => handlers[n](signal), options);
    await worker.saw([0, 1, 2]);
    await worker.close();
    await eventually(async () =>
      expect(await pending()).toMatchObject([{ deliveries: 1 }, { deliveries: 0 }]),
    );
    await (await serve(undefined, options)).saw([1]);
  });
});

describe('under Nest', () => {
  it('passes the partition and trace, tells an outage from a fault, and answers only the asker', async () => {
    const heard = [];
    let outages = 6;
    @StreamController()
    class Handlers {
      @EventPattern('calls')
      call(@Payload() message, @Ctx() { partition, traceparent }) {
        if (outages-- > 0) throw new NotReady('SQL is away');
        heard.push({ message, partition, traceparent });
      }

      @MessagePattern('queries')
      query(@Payload() { n }) {
        return n > 0 ? { twice: n * 2 } : null;
      }
    }
    @Module({ controllers: [Handlers] })
    class App {}
    const strategy = serverOf({ streams: ['calls', 'queries'], partitions: [0, 1] });
    const app = await NestFactory.createMicroservice(App, { strategy, logger: false });
    await app.listen();
    const clients = [new StreamsClient(link, [0, 1]), new StreamsClient(link, [0, 1])];
    cleanUps.push(() => Promise.all([app.close(), ...clients.map((client) => client.close())]));

    const message = { n: 1, traceparent: TRACEPARENT, addedLater: true };
    await lastValueFrom(clients[0].emit({ stream: 'calls', partition: 1 }, message));
    await eventually(() => expect(heard).toEqual([{ message, partition: 1, traceparent: TRACEPARENT }]));
    const answers = [clients[0].ask(0, { n: 1 }), clients[1].ask(1, { n: 2 }), clients[0].ask(1, { n: 0 })];
    expect(await Promise.all(answers)).toEqual([{ twice: 2 }, { twice: 4 }, null]);
    const replies = link.keys.replies(1, clients[1].replica);
    await eventually(async () => expect(await redis('XLEN', replies)).toBe(0));
    expect(await redis('PTTL', replies)).toBeGreaterThan(0);
  });
});
