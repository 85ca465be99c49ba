import fc from 'fast-check';
import { gistOf, hasHidden, laidOut, revealed, spelledOut } from './exact.js';

const shown = (json: string) =>
  laidOut(json)
    .map(({ kind, text }) => (kind === 'mark' ? text : spelledOut(text)))
    .join('');

describe('text that is shown', () => {
  it.each([
    ['a right-to-left override', '\u202e', '\\u202e'],
    ['the end of an isolate', '\u2069', '\\u2069'],
    ['a zero-width space', '\u200b', '\\u200b'],
    ['a no-break space', '\u00a0', '\\u00a0'],
    ['a Hangul filler', '\u3164', '\\u3164'],
    ['a variation selector', '\ufe0f', '\\ufe0f'],
    ['a tag', '\u{e0041}', '\\udb40\\udc41'],
    ['half a pair', '\ud800', '\\ud800'],
    ['a line separator', '\u2028', '\\u2028'],
    ['a bare carriage return', '\r', '\\u000d'],
  ])('spells out %s', (_, hidden, spelt) => {
    expect(revealed(`a${hidden}b`, true)).toEqual(['a', spelt, 'b']);
    expect(hasHidden(hidden)).toBe(true);
  });

  it('spells out accents that are piled up', () => {
    const four = `a${'\u0301'.repeat(4)}`;
    expect(revealed(`${four}\u030d\u20ddb`)).toEqual([four, '\\u030d\\u20dd', 'b']);
  });

  it('takes as many hidden characters as a call can hold', () => {
    expect(hasHidden(`日${'\x7f'.repeat(8_300_000)}`)).toBe(true);
    expect(spelledOut('\x7f'.repeat(2500))).toBe('\\u007f'.repeat(2500));
  });

  it('leaves every script alone, and line ends where lines are wanted', () => {
    const text = 'Grüße 日本語 שָׁלוֹם မြှော် བསྒྲུབས 🙂\r\n\tnext\n';
    expect(revealed(text, true)).toEqual([text]);
    expect(spelledOut('a\nb')).toBe('a\\u000ab');
  });
});

describe('JSON that is shown', () => {
  it('keeps digits, order and escapes', () => {
    expect(shown('{"2":9007199254740993,"1":[1.10,1e400,{}],"a\\"":"{\\u0041,:}\\\\"}')).toBe(
      '{\n  "2": 9007199254740993,\n  "1": [\n    1.10,\n    1e400,\n    {}\n  ],\n  "a\\"": "{\\u0041,:}\\\\"\n}',
    );
  });

  it('means what was sent, and hides nothing', () => {
    const means = (value: unknown, indent: number) => {
      const json = JSON.stringify(value, undefined, indent);
      expect(JSON.stringify(JSON.parse(shown(json)))).toBe(JSON.stringify(value));
      expect(hasHidden(shown(json))).toBe(false);
    };
    fc.assert(fc.property(fc.jsonValue({ stringUnit: 'binary' }), fc.nat(2), means), {
      seed: 10,
      numRuns: 500,
    });
  });

  it('has a gist of one line, which shows where it is cut', () => {
    expect(gistOf('{"path":{"id":"a"},"body":{"n":9007199254740993,"tags":[1,2]}}')).toBe(
      'id: "a", n: 9007199254740993, tags: [1, 2]',
    );
    expect(gistOf(JSON.stringify({ note: 'x'.repeat(500) }))).toMatch(/^note: "x{193}…$/);
  });

  it('takes a string of as many escapes as a call can hold', () => {
    const json = JSON.stringify({ note: '\n'.repeat(4_000_000) });
    expect(laidOut(json).map(({ kind }) => kind)).toEqual(['mark', 'key', 'mark', 'string', 'mark']);
    expect(gistOf(json)).toMatch(/^note: "(\\n)+\\?…$/);
  });

  it('grows no faster than its text, however deep', () => {
    expect(shown(`${'['.repeat(5000)}1${']'.repeat(5000)}`).length).toBeLessThan(400_000);
  });
});
