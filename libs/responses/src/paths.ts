import type { Path } from '#libs/contracts';
import { isJsonObject, type Json } from '#libs/json';

/** Only what `paths` lead to, inside the objects and lists on the way. Undefined for a scalar that is not. */
export function kept(value: Json, paths: Path[]): Json | undefined {
  if (paths.some(isEnded)) return value;
  return mapMembers(value, paths, (member, inner) => (inner.length > 0 ? kept(member, inner) : undefined));
}

/** With `substitute` in place of all that `paths` lead to. With none, those members are left out. */
export function replaced(value: Json, paths: Path[], substitute?: string): Json | undefined {
  if (paths.length === 0) return value;
  if (paths.some(isEnded)) return substitute;
  return mapMembers(value, paths, (member, inner) => replaced(member, inner, substitute)) ?? value;
}

function mapMembers(
  value: Json,
  paths: Path[],
  change: (member: Json, inner: Path[]) => Json | undefined,
): Json | undefined {
  if (Array.isArray(value)) {
    const inner = paths.map((path) => (path[0] === '*' ? path.slice(1) : path));
    return value.map((item) => change(item, inner)).filter((item) => item !== undefined);
  }
  if (!isJsonObject(value)) return undefined;
  const members: [string, Json][] = [];
  for (const [name, member] of Object.entries(value)) {
    const changed = change(member, below(paths, name));
    if (changed !== undefined) members.push([name, changed]);
  }
  return Object.fromEntries(members);
}

/** What is left of each path that goes on into the member `name`. */
function below(paths: Path[], name: string): Path[] {
  return paths.flatMap((path) => {
    if (path[0] === '**') return [path, ...below([path.slice(1)], name)];
    return path[0] === '*' || path[0] === name ? [path.slice(1)] : [];
  });
}

function isEnded(path: Path): boolean {
  return path.length === 0;
}
