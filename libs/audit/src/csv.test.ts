import fc from 'fast-check';
import { csvLine } from './csv.js';

const cellsOf = (line) =>
  [...`,${line.slice(0, -2)}`.matchAll(/,(?:"((?:[^"]|"")*)"|([^,"]*))/g)].map(
    ([, quoted, bare]) => quoted?.replaceAll('""', '"') ?? bare,
  );

test.each([
  ['shop.createRefund', 'shop.createRefund'],
  ['a,"b"', '"a,""b"""'],
  ['=HYPERLINK("x")', `"'=HYPERLINK(""x"")"`],
  ['+1', "'+1"],
  ['  -1', "'  -1"],
  ['@SUM(A1)', "'@SUM(A1)"],
  ['\uFF1D1', "'\uFF1D1"],
  ['a;=1', "a;'=1"],
  ['\t=1\r\nb\u001b[2J', '\\u0009=1\\u000d\\u000ab\\u001b[2J'],
  [200, '200'],
  [undefined, ''],
])('%j is written as %s', (cell, written) => expect(csvLine([cell])).toBe(`${written}\r\n`));

test('any text stays one cell of one row, and begins no formula', () => {
  const text = fc.string({ unit: fc.constantFrom(...'=+-@",;\t\r\n a\u0000\u2028') });
  fc.assert(
    fc.property(fc.array(text, { minLength: 1 }), (cells) => {
      const line = csvLine(cells);
      expect(line).toMatch(/^\P{Cc}*\r\n$/u);
      expect(cellsOf(line)).toHaveLength(cells.length);
      for (const cell of cellsOf(line)) expect(cell).not.toMatch(/^\s*[=+\-@]/);
    }),
    { seed: 4180, numRuns: 300 },
  );
});
