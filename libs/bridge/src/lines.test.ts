import fc from 'fast-check';
import { splitLines } from './lines.js';

it('gives the same lines however the bytes are cut, and only the ends of one that is too long', () => {
  const line = fc.string({ unit: fc.constantFrom('a', 'é', '🐢'), maxLength: 200, size: 'max' });
  fc.assert(
    fc.property(fc.array(line), fc.integer({ min: 1, max: 700 }), (lines, size) => {
      const heard = [];
      const feed = splitLines(300, {
        line: (text) => heard.push(text),
        overlong: (...ends) => heard.push(ends),
      });
      const bytes = Buffer.from(lines.map((each) => `${each}\n`).join(''));
      for (let at = 0; at < bytes.length; at += size) feed(bytes.subarray(at, at + size));
      const endsOf = (whole) => [whole.subarray(0, 128).toString(), whole.subarray(-128).toString()];
      expect(heard).toEqual(
        lines.map((each) => (Buffer.byteLength(each) > 300 ? endsOf(Buffer.from(each)) : each)),
      );
    }),
    { seed: 7, numRuns: 200 },
  );
});
