import fc from 'fast-check';
import { agentOf, connectionOf, listedNameOf, toolOf } from './index.js';

describe('listedNameOf', () => {
  // Clients and prompts keep these names, so they may never change.
  it.each([
    ['shop', 'createRefund', 'shop__createRefund'],
    ['shop', 'x'.repeat(58), `shop__${'x'.repeat(58)}`],
    ['shop', 'x'.repeat(59), `shop__${'x'.repeat(49)}_ee7e13f9`],
    ['github', 'repos/get', 'github__repos_get_9940e9c0'],
  ])('lists %s.%s as %s', (connection, name, listed) => {
    expect(listedNameOf(connection, name)).toBe(listed);
  });

  it('gives a name that every model provider takes', () => {
    const connection = fc.stringMatching(/^[a-z0-9_-]{1,64}$/);
    const name = fc.string({ unit: 'binary', minLength: 1, maxLength: 190, size: 'max' });
    const property = fc.property(connection, name, (...identity) => {
      expect(listedNameOf(...identity)).toMatch(/^[A-Za-z0-9_-]{1,64}$/);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('tells apart identities that would be spelt alike', () => {
    const words = (letters, length) =>
      length === 0
        ? []
        : letters.flatMap((first) => ['', ...words(letters, length - 1)].map((rest) => first + rest));
    const long = [1, 2].map((n) => `${'x'.repeat(79)}${n}`);
    const mimic = listedNameOf('a', 'a/a').slice('a__'.length);
    const names = [...words(['a', '_', '.', '/'], 4), ...long, mimic];
    const listed = words(['a', '_'], 4).flatMap((each) => names.map((name) => listedNameOf(each, name)));
    expect(new Set(listed).size).toBe(listed.length);
  });
});

describe('lookups', () => {
  const tool = { id: 'shop.orders.get', listedName: listedNameOf('shop', 'orders.get'), connection: 'shop' };
  const snapshot = { tools: [tool], agents: [{ name: 'support' }], connections: [{ name: 'shop' }] };

  it('find a tool by either name, with its connection, in the given snapshot alone', () => {
    expect([toolOf(snapshot, tool.id), toolOf(snapshot, tool.listedName)]).toEqual([tool, tool]);
    expect(connectionOf(snapshot, tool)).toBe(snapshot.connections[0]);
    expect(agentOf(snapshot, 'support')).toBe(snapshot.agents[0]);
    expect(toolOf({ ...snapshot, tools: [] }, tool.id)).toBeUndefined();
  });

  it.each(['', 'shop', 'SHOP.orders.get', 'shop__orders.get', 'constructor', '__proto__'])(
    'find no %j',
    (name) => {
      expect([toolOf(snapshot, name), agentOf(snapshot, name)]).toEqual([undefined, undefined]);
    },
  );
});
