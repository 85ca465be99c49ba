/**
 * `{ ...base, ...more }`, for code that every call runs. On Node.js 20, a literal that begins with a spread and then
 * adds a key makes a new hidden class each time, which slows it and all that reads it. Only for keys of our own.
 */
export function merged<Base extends object, const More extends object>(
  base: Base,
  more: More,
): Merged<Base, More> {
  return Object.assign({}, base, more);
}

type Merged<Base, More> = { [Key in keyof Base as Exclude<Key, keyof More>]: Base[Key] } & More;
