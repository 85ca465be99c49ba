import { listingOf, writeLock } from '#libs/lock';

export const PERMIT_ALL = 'permit (principal, action in Action::"call_tool", resource);\n';

/** The lock file that a server with these tools would get. */
export function lockOf(tools, previous?) {
  return writeLock(listingOf('wiki', JSON.parse(JSON.stringify(tools))).tools, previous);
}

export function objectOf(properties, required = Object.keys(properties)) {
  return { type: 'object', properties, required };
}
