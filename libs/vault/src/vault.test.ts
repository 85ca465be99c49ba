import { createDecipheriv, createPrivateKey, createPublicKey, diffieHellman, hkdfSync } from 'node:crypto';
import { format, inspect } from 'node:util';
import fc from 'fast-check';
import { pino } from 'pino';
import { ageKey, generateVaultKeys } from './age.js';
import { sealSecret } from './seal.js';
import { Plaintext, UnwrapError, Unwrapper } from './unwrap/index.js';
import { ageIdentity } from './unwrap/keys.js';

const ADDRESS = { workspace: 'acme', name: 'SHOP_TOKEN' };

// Made for this test. Every later release must open this record.
const KNOWN = {
  identity: 'AGE-SECRET-KEY-1QS7KH2CRD567T2K7TSJM3SAZSUQD0SW4DH2K9GLZ8A4V6ZTS5JRQS0Z5MJ',
  secret: 'known-answer-żółw-1234',
  sealed: {
    format: 1,
    provider: 'age',
    wrappedKey:
      'YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSB2eExCc01hd2haOVhpNUo4cUkvTUg5K0IrMG5vYkNETlplelpJSzVja200CjV3WTg1ZFVkdFF1eU11MlBYQmVkdE1wRVlnTUxxMVhNWlFGTTd3RzJjcFUKLS0tIEhjTFRpVnl1WmFYV2FDR3JxeGJFejJIQXJZV2ZwSWJ5QUFCSFR2ZXBWVFEKBFR8Ncju4KB14Br+d45ioDA6fNC5HCV/ZZlkfxvyBX7ApoFfcDsW85hrM3aVyj/Smz3ZopP7L7hXxhCnLKHpeQ==',
    iv: 's27U4lQoPJNClSPl',
    ciphertext: 'AkdEg0MfXdrnuSHTun79i8BAVr/Yj3n5Hw==',
    tag: 'OJwhAnZixp2E+b+ECg3ekQ==',
    last4: '1234',
  },
};

const bytes = (base64) => Buffer.from(base64, 'base64');

function decrypt(cipher, key, iv, sealed, associated = '') {
  const decipher = createDecipheriv(cipher, key, iv, { authTagLength: 16 });
  decipher.setAAD(Buffer.from(associated)).setAuthTag(sealed.subarray(-16));
  return Buffer.concat([decipher.update(sealed.subarray(0, -16)), decipher.final()]);
}

/** Reads an age v1 file of one X25519 stanza and one chunk, with Node's primitives and no age library. */
function dataKeyOf(identity, { wrappedKey }) {
  const bits = [...identity.slice('AGE-SECRET-KEY-1'.length)]
    .map((char) => 'QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L'.indexOf(char).toString(2).padStart(5, '0'))
    .join('');
  const scalar = Buffer.from(bits.match(/.{8}/g).map((byte) => parseInt(byte, 2))).subarray(0, 32);
  const der = Buffer.concat([Buffer.from('302e020100300506032b656e04220420', 'hex'), scalar]);
  const privateKey = createPrivateKey({ key: der, format: 'der', type: 'pkcs8' });
  const ours = createPublicKey(privateKey).export({ format: 'jwk' });

  const file = bytes(wrappedKey);
  const [header, share, stanza] = /^age-encryption\.org\/v1\n-> X25519 (.+)\n(.+)\n--- .+\n/.exec(
    file.toString('latin1'),
  );
  const publicKey = createPublicKey({
    key: { ...ours, x: bytes(share).toString('base64url') },
    format: 'jwk',
  });
  const derive = (secret, salt, info) => Buffer.from(hkdfSync('sha256', secret, salt, info, 32));
  const salt = Buffer.concat([bytes(share), bytes(ours.x)]);
  const wrapKey = derive(diffieHellman({ privateKey, publicKey }), salt, 'age-encryption.org/v1/X25519');
  const fileKey = decrypt('chacha20-poly1305', wrapKey, Buffer.alloc(12), bytes(stanza));

  const payload = file.subarray(header.length);
  const payloadKey = derive(fileKey, payload.subarray(0, 16), 'payload');
  return decrypt('chacha20-poly1305', payloadKey, Buffer.alloc(12).fill(1, 11), payload.subarray(16));
}

function openIndependently(identity, sealed) {
  const body = Buffer.concat([bytes(sealed.ciphertext), bytes(sealed.tag)]);
  const binding = '["counterfoil/secret/1","acme","SHOP_TOKEN"]';
  return decrypt('aes-256-gcm', dataKeyOf(identity, sealed), bytes(sealed.iv), body, binding).toString();
}

let keys;
beforeAll(async () => (keys = await generateVaultKeys()));
const seal = (secret) => sealSecret(ageKey(keys.recipient), ADDRESS, secret);
const unwrapperOf = async (...identities) => new Unwrapper(await Promise.all(identities.map(ageIdentity)));
const open = async (sealed, { identity = KNOWN.identity, ...address } = {}) =>
  (await (await unwrapperOf(identity)).unwrap({ ...ADDRESS, ...address }, JSON.stringify(sealed))).reveal();

describe('format 1', () => {
  it('opens the known record, as an independent reader does', async () => {
    expect(await open(KNOWN.sealed)).toBe(KNOWN.secret);
    expect(openIndependently(KNOWN.identity, KNOWN.sealed)).toBe(KNOWN.secret);
  });

  it('opens a record that names no key with whichever identity fits', async () => {
    const unwrapper = await unwrapperOf(keys.identity, KNOWN.identity);
    expect((await unwrapper.unwrap(ADDRESS, JSON.stringify(KNOWN.sealed))).reveal()).toBe(KNOWN.secret);
  });

  it('is what sealing writes', async () => {
    const sealed = await seal(KNOWN.secret);
    expect(Object.keys(sealed)).toEqual([...Object.keys(KNOWN.sealed), 'keyId']);
    expect(openIndependently(keys.identity, sealed)).toBe(KNOWN.secret);
  });
});

it('gives back any secret', async () => {
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: 'binary', maxLength: 40 }), async (secret) => {
      expect(await open(await seal(secret), { identity: keys.identity })).toBe(secret);
    }),
    { seed: 5, numRuns: 25, examples: [['\ufeffstarts with a mark'], ['cut inside a pair 🐢abc']] },
  );
});

it('makes a fresh data key and IV for each secret', async () => {
  const [first, second] = [await seal('same'), await seal('same')];
  expect(dataKeyOf(keys.identity, first)).not.toEqual(dataKeyOf(keys.identity, second));
  expect(first.iv).not.toBe(second.iv);
});

it('shows the last four characters of a long secret only', async () => {
  expect((await seal('0123456789ab')).last4).toBe('89ab');
  expect((await seal('0123456789a')).last4).toBe('');
});

it.each([{ workspace: 'other' }, { name: 'OTHER' }, { workspace: 'acmeSHOP', name: '_TOKEN' }])(
  'does not open as %j, even while its data key is cached',
  async (moved) => {
    const unwrapper = await unwrapperOf(KNOWN.identity);
    const record = JSON.stringify(KNOWN.sealed);
    await unwrapper.unwrap(ADDRESS, record);
    await expect(unwrapper.unwrap({ ...ADDRESS, ...moved }, record)).rejects.toThrow(UnwrapError);
  },
);

it('does not open with another identity', async () => {
  await expect(open(KNOWN.sealed, { identity: keys.identity })).rejects.toThrow(
    /SHOP_TOKEN was sealed for another/,
  );
});

it.each(['wrappedKey', 'iv', 'ciphertext', 'tag'])('notices a flipped bit in %s', async (field) => {
  for (const at of [0, bytes(KNOWN.sealed[field]).length - 1]) {
    const flipped = bytes(KNOWN.sealed[field]);
    flipped[at] ^= 1;
    await expect(open({ ...KNOWN.sealed, [field]: flipped.toString('base64') })).rejects.toThrow(UnwrapError);
  }
});

it.each([{ last4: '4321' }, { format: 2 }, { tag: KNOWN.sealed.tag.slice(0, 16) }])(
  'refuses a record changed to %j',
  (change) => expect(open({ ...KNOWN.sealed, ...change })).rejects.toThrow(UnwrapError),
);

describe('Plaintext', () => {
  const secret = new Plaintext('CANARY');

  it('refuses to become JSON or text', () => {
    expect(() => JSON.stringify({ secret })).toThrow('cannot be serialised');
    expect(() => `${secret}`).toThrow('cannot be printed');
    expect(() => secret + '').toThrow('cannot be printed');
  });

  it('shows nothing to inspection, copying or the logger', () => {
    const lines = [];
    pino({}, { write: (line) => lines.push(line) }).info({ secret, nested: [{ secret }] }, 'sent %o', secret);
    const copies = [secret, { ...secret }, structuredClone(secret)];
    expect(lines).toHaveLength(1);
    expect(lines[0] + format('%o', secret) + inspect(copies, { showHidden: true })).not.toContain('CANARY');
  });
});
