import { Refusal } from '#libs/contracts';
import { isJsonObject, type Json, type JsonObject, stringifyJson } from '#libs/json';

/** RFC 7386. Neither argument is changed. */
export function mergePatch(target: Json | undefined, patch: Json): Json {
  if (!isJsonObject(patch)) return patch;
  // A map, because a caller may name a member `__proto__`.
  const members = new Map(isJsonObject(target) ? Object.entries(target) : []);
  for (const [name, value] of Object.entries(patch)) {
    if (value === null) members.delete(name);
    else members.set(name, mergePatch(members.get(name), value));
  }
  return Object.fromEntries<Json>(members) satisfies JsonObject;
}

/** `value` as JSON text, or a refusal that names it as `what`. */
export function boundedText(what: string, value: Json, bytesMax: number): string {
  const text = stringifyJson(value);
  if (Buffer.byteLength(text) <= bytesMax) return text;
  throw new Refusal('too_large', `The ${what} would be over the limit of ${bytesMax / 1024} KiB.`);
}
