import { checkpointOf, signCheckpoint } from './checkpoint.js';
import { generateSigningKey, Signer, Verifier } from './note.js';

const SEED = Buffer.alloc(32, 1).toString('base64');
const TEXT = 'two lines\nof text\n';
const VKEY = new Signer(SEED).vkey('example/log');
const NOTE = new Signer(SEED).note('example/log', TEXT);

test('a signature holds for its text, key and name alone', () => {
  expect(Verifier.of(VKEY).signed(NOTE)).toBe(true);
  expect(Verifier.of(VKEY).signed(NOTE.replace('two', 'ten'))).toBe(false);
  expect(Verifier.of(VKEY).signed(new Signer(generateSigningKey()).note('example/log', TEXT))).toBe(false);
  expect(Verifier.of(VKEY).signed(new Signer(SEED).note('example/other', TEXT))).toBe(false);
});

test("a witness's signature is passed over", () => {
  const witnessed = new Signer(generateSigningKey()).note('witness', TEXT);
  expect(Verifier.of(VKEY).signed(witnessed + NOTE.slice(TEXT.length + 1))).toBe(true);
});

test.each(['', SEED, VKEY.slice(0, -1), VKEY.replace('log', 'other')])('%j is no verifier key', (text) =>
  expect(Verifier.of(text)).toBeUndefined(),
);

test('a checkpoint is read back, and only in its one spelling', () => {
  const root = Buffer.alloc(32, 7);
  const note = signCheckpoint(new Signer(generateSigningKey()), 'example/log', { size: 12, root });
  expect(checkpointOf(note)).toEqual({ origin: 'example/log', size: 12, root, note });
  for (const [from, to] of [
    ['\n12\n', '\n012\n'],
    ['\n12\n', '\n-12\n'],
    ['=\n\n', '\n\n'],
    ['\n\n', '\n'],
  ])
    expect(checkpointOf(note.replace(from, to))).toBeUndefined();
});
