import type { Path, Tool } from '#libs/contracts';
import { isJsonObject, type Json, type JsonObject, parseJson } from '#libs/json';

type Overlaid = Pick<Tool, 'withheld'>;

/** Where `args` give, or stand in the way of, something that the overlay pins or hides. */
export function trespassesOf({ withheld }: Overlaid, args: JsonObject): string[] {
  if (!withheld) return [];
  const problems = [
    ...withheld.pinned.flatMap(({ path }) => trespassesAt(args, path, [], true)),
    ...withheld.hidden.flatMap((path) => trespassesAt(args, path, [], false)),
  ];
  return [...new Set(problems)];
}

function trespassesAt(value: Json, [name, ...below]: Path, above: Path, isPinned: boolean): string[] {
  if (name === undefined) return [`${above.join('.')} is not accepted here`];
  if (!isJsonObject(value)) return isPinned ? [`${above.join('.')} must be an object`] : [];
  // Some servers ignore case, and would let `Currency` override a pinned `currency`.
  return Object.entries(value)
    .filter(([key]) => folded(key) === folded(name))
    .flatMap(([key, member]) => trespassesAt(member, key === name ? below : [], [...above, key], isPinned));
}

function folded(name: string): string {
  return name.trim().toUpperCase().toLowerCase();
}

/** The arguments that are judged and sent. `args` itself if the tool pins nothing. */
export function withPins({ withheld }: Overlaid, args: JsonObject): JsonObject {
  return withheld?.pinned.reduce((all, { path, json }) => put(all, path, parseJson(json)), args) ?? args;
}

/** What an agent would give for `args` to be sent. */
export function withoutPins({ withheld }: Overlaid, args: JsonObject): JsonObject {
  return withheld?.pinned.reduce((all, { path }) => taken(all, path), args) ?? args;
}

function put(holder: Json | undefined, [name = '', ...below]: Path, value: Json): JsonObject {
  const members = isJsonObject(holder) ? holder : {};
  const inner = Object.hasOwn(members, name) ? members[name] : undefined;
  return { ...members, [name]: below.length === 0 ? value : put(inner, below, value) };
}

function taken(holder: JsonObject, [name = '', ...below]: Path): JsonObject {
  const { [name]: member, ...others } = holder;
  if (below.length === 0) return others;
  if (!isJsonObject(member)) return holder;
  const left = taken(member, below);
  return Object.keys(left).length === 0 ? others : { ...holder, [name]: left };
}
