import fc from 'fast-check';
import { ExactNumber, parseJson, stringifyJson } from '#libs/json';
import { celPaths, compileCel, evaluateCel, matchesGlob } from './index.js';

const run = (expression, json = '{}') => evaluateCel(expression, { args: parseJson(json) });
const failure = (text) => ({ error: expect.stringContaining(text) });

describe('numbers', () => {
  it.each([
    ['args.n == 9007199254740993', '9007199254740993', true],
    ['args.n == 9007199254740992', '9007199254740993', false],
    ['args.n > 9007199254740992.0', '9007199254740993', true],
    ['18446744073709551616.0 > args.n', '18446744073709551615', true],
    ['args.n + 1 == 5001', '5.0e3', true],
    ['args.n == 1.5', '1.50', true],
    ['args.n > 19 && args.n < 20', '19.99', true],
    ['args.n + 1', '9007199254740992', new ExactNumber('9007199254740993')],
    ['args.n', '18446744073709551615', new ExactNumber('18446744073709551615')],
    ['args.n * 2', '21', 42],
  ])('%s with %s', (expression, n, value) => {
    expect(run(expression, `{"n":${n}}`)).toEqual({ value });
  });

  it.each(['0.10000000000000000001', '18446744073709551616', '-9223372036854775809', '1e999', '1e-999'])(
    '%s is an error only where it is read',
    (n) => {
      const json = `{"n":${n},"list":[1,${n}],"ok":1}`;
      for (const expression of ['args.n > 0', 'args.n != 1', 'args.list[1]', '2 in args.list', 'args']) {
        expect(run(expression, json)).toEqual(failure('cannot be represented exactly'));
      }
      const unread = 'args.ok == args.list[0] && has(args.n) && size(args.list) == 2';
      expect(run(unread, json)).toEqual({ value: true });
    },
  );

  it('fails on overflow', () => {
    expect(run('args.n + 1', '{"n":9223372036854775807}')).toEqual(failure('overflow'));
  });

  it('orders any two numbers as their digits do, or refuses', () => {
    const units = fc.oneof(fc.bigInt(-(10n ** 23n), 10n ** 23n), fc.bigInt(-(10n ** 9n), 10n ** 9n));
    const step = fc.constantFrom(0n, 1n, -1n, 1000n, -1000n);
    let compared = 0;
    const property = fc.property(units, fc.boolean(), step, (start, isWhole, difference) => {
      const a = isWhole ? start - (start % 1000n) : start;
      const b = a + difference;
      const result = run('[args.a < args.b, args.a == args.b]', `{"a":${a}e-3,"b":${b}e-3}`);
      if ('error' in result) return expect(result).toEqual(failure('exactly'));
      compared++;
      expect(result.value).toEqual([a < b, a === b]);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
    expect(compared).toBeGreaterThan(200);
  });
});

describe('values', () => {
  it.each(['__proto__', 'constructor', '$typeName', 'toString'])('a key named %s is data', (key) => {
    const json = `{"${key}":{"a":"google.protobuf.Timestamp"},"b":1}`;
    expect(run(`args['${key}'].a != '' && args.b == 1 && !has(args.a)`, json)).toEqual({ value: true });
    expect(stringifyJson(run('args', json).value)).toBe(json);
    expect(run(`'${key}' in args`)).toEqual({ value: false });
  });

  it('tells null from a missing field', () => {
    expect(run('[has(args.a), args.a == null, has(args.b)]', '{"a":null}')).toEqual({
      value: [true, true, false],
    });
    expect(run('args.b == null')).toEqual(failure('b'));
  });

  it('builds arguments for another call', () => {
    expect(run("{'path': {'id': args.id}}", '{"id":7}')).toEqual({ value: { path: { id: 7 } } });
  });

  it.each(["b'a'", '{1: 2}', '1.0 / 0.0', "duration('1s')", 'int'])('%s is not JSON', (expression) => {
    expect(run(expression)).toEqual(failure('JSON cannot hold'));
  });

  it('fails on a variable with no value only where it is needed', () => {
    expect(run('!has(readback.body)')).toEqual(failure('`readback` has no value'));
    expect(run('constructor')).toEqual(failure('has no value'));
    expect(run('readback.ok || true')).toEqual({ value: true });
  });

  it('bounds the work of loops, afresh for each evaluation', () => {
    const list = JSON.stringify(Array.from({ length: 1000 }, (_, at) => at));
    expect(run('args.all(a, args.exists(b, a == b))', list)).toEqual(failure('more than 100000 items'));
    expect(run('args.all(a, a in args)', list)).toEqual(failure('more than 100000 items'));
    expect(run('size(args.filter(a, a in [1, 2]))', list)).toEqual({ value: 2 });
  });

  it.each(['1 +', '', '('.repeat(2000), `1${'+1'.repeat(2000)}`, `a${'.a'.repeat(2000)}`, 'a'.repeat(5000)])(
    'answers text that is not CEL, or past a limit, with an error (%#)',
    (expression) => {
      expect(run(expression)).toHaveProperty('error');
      expect(compileCel(expression, [])).toHaveProperty('problem');
      expect(celPaths(expression)).toEqual([]);
    },
  );
});

describe('compileCel', () => {
  const variables = ['args', { name: 'response', fields: ['status', 'body'] }];

  it('gives a program', () => {
    const { program } = compileCel('args.items.exists(i, i.n == response.status)', variables);
    expect(program({ args: { items: [{ n: 200 }] }, response: { status: 200 } })).toEqual({ value: true });
  });

  it.each([
    ['true || arg.x', 'no variable `arg`'],
    ['response.stats == 200', 'no field `stats`'],
    ["response['stats']", 'no field `stats`'],
    ['args.all(i, i > j)', 'no variable `j`'],
    ['args.all(i, true) && i', 'no variable `i`'],
    ["args.x.startWith('a')", 'Did you mean `startsWith`?'],
    ["glob('a')", 'not a function of 1'],
    ['args.x ==', 'not valid CEL'],
  ])('refuses %s', (expression, problem) => {
    expect(compileCel(expression, variables)).toEqual({ problem: expect.stringContaining(problem) });
  });
});

it.each([
  ['args.body.amount > 1 && response.status == args.body.amount', ['args.body.amount', 'response.status']],
  ["has(args['x-y'].z)", ['args.x-y.z']],
  ['args.items[0].id + args.map[response.key].id', ['args.items', 'args.map', 'response.key']],
  ['args.items.all(args, args.n < response.max)', ['args.items', 'response.max']],
  ["{'id': response.body.id}.id.startsWith(args.prefix)", ['response.body.id', 'args.prefix']],
  ['type(args) == map', ['args']],
])('the paths of %s', (expression, paths) => {
  expect(celPaths(expression)).toEqual(paths.map((path) => path.split('.')));
});

it('matches globs as the equivalent regular expression does', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  const property = fc.property(text('a', 'b', '*'), text('a', 'b'), (glob, name) => {
    expect(matchesGlob(glob, name)).toBe(new RegExp(`^${glob.replaceAll('*', '.*')}$`).test(name));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
