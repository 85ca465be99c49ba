import fc from 'fast-check';
import { parseJson } from '#libs/json';
import { lockIn } from '#libs/workspace';
import { lockOf, objectOf } from '../../../test/support/wiki.js';
import { diffOf } from './diff.js';
import { changesBetween, digestOf, driftNoticeOf, driftOf, listingOf, reportOn } from './index.js';

const PEEK = {
  name: 'peek',
  description: 'Reads a page.',
  inputSchema: objectOf({ id: { type: 'string' } }),
};
const PURGE = { name: 'purge', inputSchema: { type: 'object' } };
const RUNS = { seed: 7, numRuns: 300 };

function read(text) {
  const { lock, problems } = lockIn({ 'wiki.lock.yaml': text }, 'wiki');
  expect(problems).toEqual([]);
  return lock;
}

describe('a lock file', () => {
  it('reads back as whatever was listed, and is written the same again', () => {
    const piece = fc.constantFrom(
      ...'\n\n \t\r#:-"\'\\|>&*!%@`{[,?~a0é\u0085\u00a0\u2028\ufeff\ud800\0',
      '<<',
      '---',
      '...',
      'null',
      '1e3',
      '\u{e0041}',
    );
    const text = fc.oneof(fc.string({ unit: piece }), fc.string({ unit: 'binary' }));
    const key = text.filter((each) => each !== '__proto__');
    const schema = fc.dictionary(
      key,
      fc.oneof(text, fc.double({ noNaN: true }), fc.array(text), fc.dictionary(key, text)),
    );
    fc.assert(
      fc.property(text, schema, (description, inputSchema) => {
        const { tools } = listingOf('wiki', [{ name: 'a b.c', description, inputSchema }]);
        const lock = read(lockOf(tools));
        expect(lock.tools).toEqual(tools.map((tool) => ({ ...tool, digest: digestOf(tool) })));
        expect(lockOf(tools, lock)).toBe(lock.text);
      }),
      RUNS,
    );
  });

  it('is in order of name, and spells out what would not show', () => {
    const text = lockOf([PURGE, { ...PEEK, description: 'Reads.\u{e0049}\u202e' }]);
    expect(text.match(/- name: \w+/g)).toEqual(['- name: peek', '- name: purge']);
    expect(text).toContain('description: "Reads.\\U000e0049\\u202e"');
  });

  it('keeps what people wrote for an unchanged tool, and drops it for a changed one', () => {
    const reviewed = lockOf([PEEK, PURGE])
      .replace('  - name: peek', '  # Read by the wiki team.\n  - name: peek')
      .replace('Reads a page.', 'Our own words.')
      .replaceAll('treat_as: destructive', 'treat_as: read # checked');
    const added = { name: 'add' };
    const text = lockOf([added, PEEK, { ...PURGE, description: 'Now also mails it.' }], read(reviewed));
    expect(text).toMatch(/name: add\n +treat_as: destructive\n +late: true\n/);
    expect(text).toMatch(
      /# Read by the wiki team.\n +- name: peek\n +treat_as: read # checked\n.*\n +description: Our own words./,
    );
    expect(text).toMatch(/name: purge\n +treat_as: destructive\n +digest/);
    expect(lockOf([{ ...added, title: 'Add' }], read(text))).toContain('late: true');
  });
});

it('leaves out the tools that a lock could not hold, and only those', () => {
  const deep = parseJson(`${'{"a":'.repeat(60)}1${'}'.repeat(60)}`);
  const { tools, skipped } = listingOf('wiki', [
    ...[PEEK, PEEK, 7, { name: '' }, { name: 'a\nb' }, { name: 'x'.repeat(252) }],
    ...[
      { name: 'list', inputSchema: [] },
      { name: 'huge', description: 'x'.repeat(300_000) },
    ],
    ...[
      { name: 'deep', inputSchema: deep },
      { name: 'bare', title: null },
      parseJson('{"name":"odd","inputSchema":{"__proto__":{}}}'),
    ],
  ]);
  expect(tools).toEqual([{ name: 'bare', inputSchema: { type: 'object' } }, PEEK]);
  expect(skipped.map(({ reason }) => reason)).toEqual([
    'an earlier tool has the same name',
    'it has no name',
    'it has no name',
    'its name holds a character that does not print',
    'its identity would be longer than 256 characters',
    'its input schema is not an object',
    'it is larger than 256 KiB',
    'it is nested more than 56 levels deep',
    'it has a key "__proto__"',
  ]);
});

describe('drift', () => {
  const locked = () => read(lockOf([PEEK, PURGE])).tools;

  it('names what was added, changed and removed, and pays no heed to the order of keys', () => {
    const { type, ...rest } = PEEK.inputSchema;
    expect(changesBetween(locked(), [PURGE, { ...PEEK, inputSchema: { ...rest, type } }])).toEqual([]);
    const changes = changesBetween(locked(), [
      { ...PEEK, description: 'Mails a page.' },
      { ...PURGE, name: 'add' },
    ]);
    expect(changes.map(({ name, kind }) => `${name} ${kind}`)).toEqual([
      'add added',
      'peek changed',
      'purge removed',
    ]);
    expect(changes[1].diff).toContain(
      '  name: peek\n- description: Reads a page.\n+ description: Mails a page.\n',
    );
  });

  it('gives a diff that holds both sides', () => {
    const lines = fc.array(fc.constantFrom('a', 'b', 'c'), { maxLength: 4 });
    fc.assert(
      fc.property(lines, lines, (before, after) => {
        fc.pre(before.join() !== after.join());
        const diff = diffOf(before, after).split('\n');
        const side = (other) => diff.filter((line) => !line.startsWith(other)).map((line) => line.slice(2));
        // One unchanged line may be too far from a change to be shown.
        fc.pre(!diff.includes('  …'));
        expect([side('+'), side('-')]).toEqual([before, after]);
      }),
      RUNS,
    );
  });

  it('is announced once for each state, and outlasts a failed check but not a new lock', () => {
    const check = (tools, last?) =>
      driftOf(locked(), typeof tools === 'string' ? tools : { tools }, last, new Date());
    const first = check([PEEK]);
    expect(driftNoticeOf('wiki', first, undefined).text).toContain('0 added, 0 changed, 1 removed');
    const failed = check('the server answered HTTP 500', first);
    expect(failed).toMatchObject({ fault: 'the server answered HTTP 500', changes: first.changes });
    expect(driftNoticeOf('wiki', check([PEEK], failed), failed)).toBeUndefined();
    expect(driftNoticeOf('wiki', check([PEEK, PURGE], first), first)).toBeUndefined();
    expect(driftNoticeOf('wiki', check([], first), first).data.removed).toBe(2);
    expect(reportOn(locked(), first)).toBe(first);
    expect(reportOn(read(lockOf([PEEK])).tools, first)).toBeUndefined();
  });
});
