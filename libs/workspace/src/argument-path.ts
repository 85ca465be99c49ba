import { type Outline, outlineOf } from '#libs/authz';
import type { JsonSchema, Path } from '#libs/contracts';
import { didYouMean } from './words.js';

const NAMES_SHOWN_MAX = 12;

export interface Argument {
  path: Path;
  schema: unknown;
  /** False for a key of a free-form object. */
  isDeclared: boolean;
  /** Whether the object that holds it must have it. */
  isRequired: boolean;
}

/** The argument that is `written` as `body.amount`, or why there is none. With `anyKey`, a map has every key. */
export function argumentOf(written: string, root: JsonSchema, { anyKey = false } = {}): Argument | string {
  function find(rest: string, schema: unknown, above: Path): Argument | string {
    const outline = outlineOf(schema, root);
    // A name may hold dots itself, so the longest that fits is taken.
    const [name] = [...outline.properties.keys()]
      .filter((each) => `${rest}.`.startsWith(`${each}.`))
      .sort((a, b) => b.length - a.length);
    if (name === undefined) {
      if (anyKey && isMap(outline) && !rest.includes('.')) {
        const values = outline.others.length > 0 ? { anyOf: outline.others } : {};
        return { path: [...above, rest], schema: values, isDeclared: false, isRequired: false };
      }
      return lack(rest.split('.')[0] ?? '', above.join('.') || 'the tool', outline);
    }
    const [member, path] = [outline.properties.get(name), [...above, name]];
    if (name !== rest) return find(rest.slice(name.length + 1), member, path);
    return { path, schema: member, isDeclared: true, isRequired: outline.required.includes(name) };
  }
  return find(written, root, []);
}

function isMap({ types, others, listsProperties }: Outline): boolean {
  return (types.length === 0 || types.includes('object')) && (others.length > 0 || !listsProperties);
}

function lack(name: string, owner: string, { properties, types }: Outline): string {
  if (types.includes('array')) return `${owner} is a list, and a path cannot reach into one`;
  const names = [...properties.keys()];
  const shown = names.slice(0, NAMES_SHOWN_MAX).join(', ') + (names.length > NAMES_SHOWN_MAX ? ', …' : '');
  const hint = didYouMean(name, names) || (shown ? `; it has ${shown}` : '; the spec declares none there');
  return `${owner} has no argument "${name}"${hint}`;
}
