import type { Connection } from '#libs/contracts';
import { CALL_TOOL } from './entities.js';
import { admits, type Rule } from './rule.js';

/** Whether an identity or glob may mean a tool of a connection that has yet to be introspected. */
export function mayBeUnlisted(glob: string, connections: Connection[]): boolean {
  const [start = ''] = glob.split('*');
  return unlisted(connections).some(
    (name) => start.startsWith(`${name}.`) || (start !== glob && `${name}.`.startsWith(start)),
  );
}

/** Whether a policy names such a tool, or could apply to one. Its arguments cannot be checked until they are known. */
export function concernsUnlisted({ named, action, resource }: Rule, connections: Connection[]): boolean {
  if (named.some((entity) => isUnlistedTool(entity, connections))) return true;
  const anyIn = (type: string, parent: { type: string; id: string }) => ({
    uid: { type, id: '' },
    attrs: {},
    parents: [parent],
  });
  return (
    admits(action, anyIn('Action', { type: 'Action', id: CALL_TOOL })) &&
    unlisted(connections).some((id) => admits(resource, anyIn('Tool', { type: 'Connection', id })))
  );
}

export function isUnlistedTool(
  { type, id }: { type: string; id: string },
  connections: Connection[],
): boolean {
  return (
    (type === 'Action' || type === 'Tool') && unlisted(connections).some((name) => id.startsWith(`${name}.`))
  );
}

function unlisted(connections: Connection[]): string[] {
  return connections.filter(({ lock }) => lock && !lock.tools).map(({ name }) => name);
}
