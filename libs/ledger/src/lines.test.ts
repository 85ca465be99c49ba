import fc from 'fast-check';
import { jsonLines } from './lines.js';

async function read(chunks, lengthMax) {
  const lines = [];
  for await (const line of jsonLines(chunks, lengthMax)) lines.push(line);
  return lines;
}

const SAVED_AS = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}\r\n\r\n`),
  (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
];

test('a file reads the same however it was saved and wherever it is cut into chunks', () => {
  const texts = fc.array(fc.string({ unit: 'binary' }), { minLength: 1 });
  return fc.assert(
    fc.asyncProperty(
      texts,
      fc.constantFrom(...SAVED_AS),
      fc.integer({ min: 1, max: 9 }),
      async (all, save, step) => {
        const bytes = save(all.map((leaf) => JSON.stringify({ leaf })).join('\n'));
        const chunks = Array.from({ length: Math.ceil(bytes.length / step) }, (_, at) =>
          bytes.subarray(at * step, (at + 1) * step),
        );
        expect(await read(chunks)).toEqual(all.map((leaf, at) => ({ number: at + 1, record: { leaf } })));
      },
    ),
    { seed: 1 },
  );
});

test('a line that never ends is refused at the limit', async () => {
  function* endless() {
    yield Buffer.from('{}\n');
    for (;;) yield Buffer.alloc(100, 'x');
  }
  await expect(read(endless(), 1000)).rejects.toThrow('line 2: it is longer than 1000 characters');
});
