import type { CompiledWorkspace } from '#libs/contracts';

/** These hold other people's words, and no address that the gateway would dial. */
const DESCRIPTIVE = new Set(['tools', 'lock', 'outputDefinitions', 'inputSchema', 'outputSchema']);

/** The origins that `next` may reach past the address guard, and `current` may not. */
export function newPrivateOrigins(current: CompiledWorkspace, next: CompiledWorkspace): string[] {
  const known = new Set(privateOriginsIn(current));
  return [...new Set(privateOriginsIn(next))].filter((origin) => !known.has(origin));
}

// Every URL under the nearest `allowPrivate`, wherever that is, so that a new kind of address cannot be missed.
function privateOriginsIn(value: unknown, isUnguarded = false): string[] {
  if (typeof value === 'string') return (isUnguarded && value.match(/https?:\/\/[^/?#"]+/gi)) || [];
  if (typeof value !== 'object' || value === null) return [];
  const { allowPrivate = isUnguarded } = value as { allowPrivate?: unknown };
  return Object.entries(value).flatMap(([key, member]) =>
    DESCRIPTIVE.has(key) ? [] : privateOriginsIn(member, allowPrivate !== false),
  );
}
