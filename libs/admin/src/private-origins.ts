import type { CompiledWorkspace } from '#libs/contracts';

/** The origins that `next` may reach past the address guard, and `current` may not. */
export function newPrivateOrigins(current: CompiledWorkspace, next: CompiledWorkspace): string[] {
  const known = privateOriginsOf(current);
  return [...privateOriginsOf(next)].filter((origin) => !known.has(origin));
}

// Every URL in the entry, whatever its key, so that a new kind of address cannot be missed.
function privateOriginsOf({
  connections,
  providers = [],
  notices = [],
  signIn,
  cases = [],
}: CompiledWorkspace): Set<string> {
  const workers = cases.flatMap(({ bindings }) =>
    bindings.flatMap(({ worker }) => ('url' in worker ? worker : [])),
  );
  const unguarded = [...connections, ...providers, ...notices, ...workers, signIn].filter(
    (each) => each?.allowPrivate,
  );
  // A lock holds a third party's words, and no address that the gateway would dial.
  const text = JSON.stringify(unguarded.map((each) => ({ ...each, lock: undefined })));
  return new Set(text.match(/https?:\/\/[^/?#"]+/gi));
}
