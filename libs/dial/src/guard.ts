import type { LookupAddress } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import ipaddr from 'ipaddr.js';
import { buildConnector } from 'undici';

/** Gives every address of a host name. */
export type Resolver = (hostname: string) => Promise<LookupAddress[]>;

export class AddressRefused extends Error {}

const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR('2000::/3');

/** IPv6 ranges that lead to an IPv4 host (mapped, NAT64, 6to4), and the byte at which each holds it. */
const CARRIERS = [
  { range: ipaddr.IPv6.parseCIDR('::ffff:0:0/96'), at: 12 },
  { range: ipaddr.IPv6.parseCIDR('64:ff9b::/96'), at: 12 },
  { range: ipaddr.IPv6.parseCIDR('2002::/16'), at: 2 },
];

/** Whether an IP address belongs to the public internet. Anything that is not an address does not. */
export function isPublicAddress(text: string): boolean {
  if (isIP(text) === 4) return ipaddr.IPv4.parse(text).range() === 'unicast';
  if (!ipaddr.IPv6.isValid(text)) return false;
  const address = ipaddr.IPv6.parse(text);
  const carrier = CARRIERS.find(({ range }) => address.match(range));
  if (!carrier) return address.match(GLOBAL_UNICAST) && address.range() === 'unicast';
  const carried = address.toByteArray().slice(carrier.at, carrier.at + 4);
  return isPublicAddress(carried.join('.'));
}

/** Opens sockets to admitted addresses only. The addresses that are checked are the ones that are dialled. */
export function connectorFor(
  resolve: Resolver,
  admits: (address: string) => boolean,
): buildConnector.connector {
  const lookup: LookupFunction = (hostname, { all }, done) => {
    resolve(hostname).then(
      (addresses) => {
        const [first] = addresses;
        if (!first || !addresses.every(({ address }) => admits(address))) done(new AddressRefused(), []);
        else done(null, all ? addresses : first.address, first.family);
      },
      (error: unknown) => done(error as Error, []),
    );
  };
  const connect = buildConnector({ lookup, autoSelectFamily: true });
  return (options, done) => {
    // Node looks up names only, so a literal is checked here.
    if (isIP(options.hostname) && !admits(options.hostname))
      queueMicrotask(() => done(new AddressRefused(), null));
    else connect(options, done);
  };
}
