import type { Bearer } from '#libs/auth';
import {
  accountIdOf,
  type AdminSignIn,
  type Person,
  type Role,
  type SignedIn,
  UNLISTED,
} from '#libs/contracts';

/** Someone at the admin API, other than the holder of the admin token. Their rights end at their workspace. */
export interface Visitor {
  person: Person;
  roles: Role[];
  signedIn?: SignedIn;
}

// By name, so that a new route is closed to auditors until it is put here.
const AUDITED = new Set([
  'agents',
  'approvals',
  'budget',
  'cases',
  'connections',
  'drift',
  'gateway',
  'keys',
  'ledger',
  'people',
  'receipts',
  'spend',
  'tools',
  'usage',
  'versions',
]);

/** Someone who signed in, with the rights of their groups at the issuer and of their entry in `people`. */
export function visitorOf(
  { signedIn, groups }: Pick<Bearer, 'signedIn' | 'groups'>,
  admin: AdminSignIn,
  people: Person[],
): Visitor {
  const accountId = accountIdOf(signedIn);
  const listed = people.find((each) => each.accountId === accountId);
  const isIn = (members: string[]): boolean => members.some((group) => groups.includes(group));
  const mapped = admin.approvers.filter(({ members }) => isIn(members)).map(({ group }) => group);
  const approving = [...new Set([...(listed?.groups ?? []), ...mapped])];
  const held = { admin: isIn(admin.admins), approver: approving.length > 0, auditor: isIn(admin.auditors) };
  return {
    person: { name: listed?.name ?? `${UNLISTED}-${accountId}`, accountId, groups: approving },
    roles: (Object.keys(held) as Role[]).filter((role) => held[role]),
    signedIn,
  };
}

/** The roles that may use a route. `path` is the part of its pattern after the workspace. */
export function rolesFor(method: string, path: string): Role[] | 'anyone' {
  const topic = path.split(/[/.]/)[1] ?? '';
  const reads = method === 'GET' || method === 'HEAD';
  if (topic === 'me') return 'anyone';
  // With a personal token or a link, an admin could approve in another person's name.
  if ((topic === 'people' && method === 'POST') || topic === 'console-links') return [];
  if (topic === 'approvals') return reads ? ['admin', 'approver', 'auditor'] : ['approver'];
  // It is a POST for the size of its arguments, and changes nothing.
  if (topic === 'explain') return ['admin', 'auditor'];
  if (topic === 'connections' && path.endsWith('/login')) return ['admin'];
  return reads && AUDITED.has(topic) ? ['admin', 'auditor'] : ['admin'];
}
