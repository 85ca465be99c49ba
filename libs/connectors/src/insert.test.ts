import { parse } from 'yaml';
import { withConnection } from './insert.js';
import { fill } from './template.js';

const ADDED = 'target: open_api\nauth: { secret: S }   # kept\nnote: >-\n  one\n  two\n';
const VALUE = { target: 'open_api', auth: { secret: 'S' }, note: 'one two' };
const SHOP = { shop: { target: 'x' } };

describe.each([
  ['clean', (text) => text],
  ['with a BOM and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
  ['with no last line break', (text) => text.trimEnd()],
])('a file saved %s', (_, saved) => {
  it.each([
    ['no section', 'version: 1   # mine\n', {}],
    ['an empty section', 'version: 1\nconnections:   # mine\nagents: {}\n', {}],
    ['an empty section last', 'version: 1   # mine\nconnections:\n', {}],
    ['a quoted key', '"connections":\n  # mine\n  shop: { target: x }\n', SHOP],
    ['four spaces', 'connections:\n    shop:\n        target: x   # mine\n\n# next\nagents: {}\n', SHOP],
    ['a merge', 'connections:\n  <<: { shop: { target: x } }   # mine\n', SHOP],
  ])('keeps every line where there is %s', (_, text, others) => {
    const before = saved(text);
    const after = withConnection(before, 'pay', ADDED);
    expect(parse(after, { merge: true }).connections).toEqual({ ...others, pay: VALUE });
    const lines = before.split(/\r?\n/).filter(Boolean);
    expect(after.split(/\r?\n/).filter((line) => lines.includes(line))).toEqual(lines);
    expect(after).toContain('# kept');
    expect(/(?<!\r)\n/.test(after)).toBe(!before.includes('\r'));
  });

  it.each([
    ['a flow section', 'version: 1 # mine\nconnections: { shop: { target: x } }\n', SHOP],
    ['an empty flow section', 'version: 1 # mine\nconnections: {}\n', {}],
    ['a null section', 'version: 1 # mine\nconnections: ~\n', {}],
    ['an end marker', '---\nversion: 1 # mine\n...\n', {}],
    ['JSON', '# mine\n{"version": 1, "connections": {"shop": {"target": "x"}}}\n', SHOP],
  ])('keeps values and comments where there is %s', (_, text, others) => {
    const after = withConnection(saved(text), 'pay', ADDED);
    expect(parse(after)).toEqual({ version: 1, connections: { ...others, pay: VALUE } });
    expect(after).toContain('# mine');
  });
});

test('a name that is taken is refused, and one that reads as a number stays a name', () => {
  expect(() => withConnection('connections:\n  pay: {}\n', 'pay', ADDED)).toThrow(/already has/);
  expect(Object.keys(parse(withConnection('version: 1\n', '007', ADDED)).connections)).toEqual(['007']);
});

test('a template leaves out what has no value, and keeps a value as text', () => {
  const template = 'a: "{{path}}"\nhook:   # {{url}}\n  b: 1\nhide: 1   # {{no url}}\nc: 2';
  const path = 'my "specs"/$& {{url}}\n#.yaml';
  expect(parse(fill(template, { path }))).toEqual({ a: path, hide: 1, c: 2 });
  expect(parse(fill(template, { path, url: 'u' }))).toEqual({ a: path, hook: { b: 1 }, c: 2 });
});
