import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { Shedder } from './shedder.js';

function shedderWith(places = 8192) {
  const world = { busy: false, now: 0, causes: [] };
  const shedder = new Shedder(
    {
      places,
      bytes: 1000,
      backlogAgeMsMax: 10_000,
      isBusy: () => world.busy,
      count: (cause) => world.causes.push(cause),
    },
    () => world.now,
  );
  const enter = (workspace, ageMs = 0, bytes = 0) => {
    try {
      return shedder.enter(workspace, ageMs, bytes);
    } catch (error) {
      expect(error.body).toMatchObject({ code: 'overloaded', retryable: true, retryAfterMs: 1000 });
      return undefined;
    }
  };
  const fill = (workspace, ageMs = 0) => {
    const held = [];
    for (let place; (place = enter(workspace, ageMs));) held.push(place);
    return held;
  };
  return { shedder, world, enter, fill };
}

const leaveAll = (places) => places.forEach((place) => place.leave());

describe('the shedder', () => {
  it('lets one workspace have half of the places while there is CPU to spare', () => {
    const { fill, world } = shedderWith();
    leaveAll(fill('a'));
    expect(fill('a')).toHaveLength(4096);
    expect(world.causes).toEqual(['share', 'share']);
  });

  it.each([
    ['edge is busy', true, 0],
    ['the backlog ages', false, 250],
  ])('takes a burst when %s, keeps the queue short while the flood lasts, and recovers', (_, busy, ageMs) => {
    const { fill, world } = shedderWith();
    world.busy = busy;
    const taken = [0, 900, 1800, 2900].map((now) => {
      world.now = now;
      const held = fill('a', ageMs);
      leaveAll(held);
      return held.length;
    });
    expect(taken).toEqual([1024, 128, 128, 1024]);
  });

  it('sheds unread only in a flood, and only the workspace that floods', () => {
    const { shedder, fill, world } = shedderWith();
    const unread = (workspace) => shedder.shedsUnread(workspace, () => 0);
    const held = fill('a');
    expect(unread('a')).toBe(false);
    world.busy = true;
    fill('a');
    expect([unread('a'), unread('b')]).toEqual([true, false]);
    leaveAll(held);
    expect(unread('a')).toBe(false);
  });

  it('lets no more of a flood be read in one turn than could be taken', async () => {
    const { shedder, fill, world } = shedderWith();
    world.busy = true;
    leaveAll(fill('a'));
    const read = () => Array.from({ length: 1000 }).filter(() => !shedder.shedsUnread('a', () => 0)).length;
    expect([read(), read()]).toEqual([256, 0]);
    expect(shedder.shedsUnread('b', () => 0)).toBe(false);
    await new Promise((next) => setImmediate(next));
    expect(read()).toBe(256);
  });

  it('shares out bytes as it does places, and takes them back once', () => {
    const { enter } = shedderWith();
    const take = (workspace) => Array.from({ length: 20 }, () => enter(workspace, 0, 50)).filter(Boolean);
    const [first, second] = [take('a'), take('b')];
    expect([first.length, second.length]).toEqual([10, 5]);
    expect(enter('a')).toBeDefined();
    leaveAll([...first, ...first, ...second]);
    expect(take('a')).toHaveLength(10);
  });

  it('refuses everyone once the backlog is too old', () => {
    const { enter, world } = shedderWith();
    expect(enter('a', 10_000)).toBeDefined();
    expect(enter('b', 10_001)).toBeUndefined();
    expect(world.causes).toEqual(['age']);
  });

  it('gives a late flood the same share as an early one', () => {
    const { fill, enter } = shedderWith(300);
    const held = { early: fill('early'), late: fill('late') };
    for (let turn = 0; turn < 1000; turn++) {
      for (const name of ['early', 'late']) {
        held[name].shift().leave();
        for (const other of ['late', 'early']) held[other].push(...[enter(other) ?? []].flat());
      }
    }
    expect(Math.abs(held.early.length - held.late.length)).toBeLessThanOrEqual(2);
  });

  it('always has room for a quiet workspace, and counts each place once', () => {
    const step = fc.record({
      workspace: fc.constantFrom('a', 'b', 'c'),
      busy: fc.boolean(),
      leaving: fc.nat(80),
    });
    fc.assert(
      fc.property(fc.array(step, { maxLength: 12 }), (steps) => {
        const { shedder, world, enter, fill } = shedderWith(512);
        const held = [];
        for (const { workspace, busy, leaving } of steps) {
          world.busy = busy;
          held.push(...fill(workspace));
          expect(shedder.open).toBe(held.length);
          expect(shedder.open).toBeLessThan(512);
          const quiet = enter('quiet');
          expect(quiet?.isLight).toBe(true);
          leaveAll([quiet, quiet, ...held.splice(0, leaving)]);
        }
        leaveAll(held);
        expect(shedder.open).toBe(0);
      }),
      { seed: 9, numRuns: 40 },
    );
  });
});
