import fc from 'fast-check';
import { freePort } from '#libs/testkit';
import { AddressRefused, connectorFor, isPublicAddress } from './guard.js';

const carried = (ipv4) => {
  const hex = Buffer.from(ipv4.split('.').map(Number)).toString('hex');
  const groups = `${hex.slice(0, 4)}:${hex.slice(4)}`;
  return [`::ffff:${ipv4}`, `::ffff:${groups}`, `64:ff9b::${groups}`, `2002:${groups}::1`];
};

it.each([
  ...['0.0.0.0', '0.1.2.3', '10.0.0.1', '100.64.0.1', '100.127.255.255', '127.0.0.1', '127.255.0.9'],
  ...['169.254.1.1', '172.16.0.1', '172.31.255.255', '192.0.0.8', '192.0.2.1', '192.168.1.1', '198.18.0.1'],
  ...['198.51.100.1', '203.0.113.1', '224.0.0.1', '240.0.0.1', '255.255.255.255'],
  ...['::', '::1', 'fc00::1', 'fd12::1', 'fe80::1', 'fe80::1%eth0', 'fec0::1', 'ff02::1', '100::1'],
  ...['::7f00:1', '::127.0.0.1', '::ffff:0:a00:1', '64:ff9b:1::1', '2001::1', '2001:db8::1', '3fff::1'],
  ...['', 'localhost', '2130706433', '0x7f.1', '010.0.0.1'],
])('refuses %j', (address) => expect(isPublicAddress(address)).toBe(false));

it.each(['9.255.255.255', '11.0.0.0', '100.128.0.0', '172.15.255.255', '172.32.0.0', '2a00:1::1'])(
  'admits %s',
  (address) => expect(isPublicAddress(address)).toBe(true),
);

it('judges an IPv4 address inside an IPv6 one as it judges the bare one', () => {
  fc.assert(
    fc.property(fc.ipV4(), (ipv4) => {
      for (const ipv6 of carried(ipv4)) expect(isPublicAddress(ipv6)).toBe(isPublicAddress(ipv4));
    }),
    { seed: 1, numRuns: 500 },
  );
});

it('refuses a name when any one of its addresses is refused', async () => {
  const addresses = ['127.0.0.1', '127.0.0.2'].map((address) => ({ address, family: 4 }));
  const connect = connectorFor(
    async () => addresses,
    (address) => address === '127.0.0.1',
  );
  const options = { hostname: 'vendor.test', protocol: 'http:', port: String(await freePort()) };
  expect(await new Promise((done) => connect(options, done))).toBeInstanceOf(AddressRefused);
});
