import { matchesGlob } from '#libs/cel';
import type { ImportOptions } from '#libs/openapi';
import { Overlay } from './schema/overlay.js';
import type { Spec } from './specs.js';
import { didYouMean } from './words.js';
import type { Place } from './yaml/place.js';
import { draftOf } from './yaml/shape.js';

interface Operation {
  operationId?: string;
  method: string;
  path: string;
}

interface Offered {
  /** Such as `GET /orders`. */
  route: string;
  operationId?: string;
  name?: string;
  /** The keys under `tools` that mean it. */
  keys: string[];
  isChosen: boolean;
}

/** Says which operations of its spec a connection takes, and which entry under `tools` belongs to each. */
export class Selection {
  private readonly offered = new Map<string, Offered>();
  private readonly operationIds = new Set<string | undefined>();
  private readonly entries: Place;
  private readonly keys: { key: string; meaning: string }[];
  private readonly patterns: { place: Place; glob: string; excludes: boolean }[];

  constructor(connection: Place) {
    this.entries = connection.at('tools');
    this.keys = this.entries.keys
      .filter((key) => !isGraphql(this.entries.at(key)))
      .map((key) => ({ key, meaning: spelt(key) }));
    this.patterns = connection.at('operations').texts.map((place) => ({
      place,
      glob: spelt(place.value.replace(/^!\s*/, '')),
      excludes: place.value.startsWith('!'),
    }));
  }

  /** For the importer, which asks about each operation in turn. */
  readonly overlayOf: NonNullable<ImportOptions['overlayOf']> = (operation) => {
    const [{ operationId }, route] = [operation, routeOf(operation)];
    // Where a document uses an operationId twice, it means the first.
    const meanings = this.operationIds.has(operationId) ? [route] : [route, operationId];
    this.operationIds.add(operationId);
    const keys = this.keys
      .filter(({ key, meaning }) => meanings.includes(key) || meaning === route)
      .map(({ key }) => key);
    const overlay = keys[0] === undefined ? {} : draftOf(this.entries.at(keys[0]), Overlay);
    const named = { route, operationId, name: overlay.name ?? operationId };
    const matching = this.patterns.filter(({ glob }) => matches(glob, named));
    const isWanted = matching.length > 0 || this.patterns.every(({ excludes }) => excludes);
    const isChosen = isWanted && !matching.some(({ excludes }) => excludes);
    this.offered.set(route, { ...named, keys, isChosen });
    return { name: overlay.name, bodyEncoding: overlay.body_encoding, leftOut: !isChosen };
  };

  /** It has no value where the operation has no entry. */
  entryOf(operation: Operation): Place {
    const route = routeOf(operation);
    return this.entries.at(this.offered.get(route)?.keys[0] ?? route);
  }

  /** Reports each pattern and entry that came to nothing in the import. */
  check({ skipped }: Spec): void {
    const offered = [...this.offered.values()];
    const spellings = offered.flatMap(({ route, operationId }) => [operationId ?? route, route]);
    // Not a warning, as a misspelt exclusion would leave its operation in.
    for (const { place, glob } of this.patterns) {
      if (!offered.some((each) => matches(glob, each)))
        place.problem(`"${glob}" matches no operation${didYouMean(glob, spellings)}`);
    }
    for (const { key } of this.keys) {
      const at = this.entries.keyOf(key);
      const meant = offered.find(({ keys }) => keys.includes(key));
      if (!meant) {
        const renamed = offered.find(({ name }) => name === key)?.keys[0];
        const hint = renamed ? `; write this under "${renamed}", which is given that name` : undefined;
        at.problem(`the spec has no operation "${key}"${hint ?? didYouMean(key, spellings)}`);
        continue;
      }
      const namesake = offered.find((each) => each !== meant && each.isChosen && each.name === meant.name);
      const skip = skipped.find((each) => routeOf(each) === meant.route);
      if (meant.keys[0] !== key)
        at.problem(`"${meant.keys[0]}" is the same operation; make the two entries one`);
      else if (!meant.isChosen) at.warn(`"${key}" is left out by "operations", so this entry does nothing`);
      else if (namesake && meant.name !== meant.operationId)
        this.entries.at(key, 'name').problem(`is also the name of ${namesake.route}`);
      else if (skip) at.problem(`operation "${key}" was skipped: ${skip.reason}${mendOf(skip)}`);
    }
  }
}

export function isGraphql(entry: Place): boolean {
  return entry.at('graphql').value !== undefined;
}

export function mendOf({ overlay }: Spec['skipped'][number]): string {
  return overlay ? `; to mend it, write ${overlay.replaceAll('\n', ' and ')}` : '';
}

function routeOf({ method, path }: Operation): string {
  return `${method} ${path}`;
}

/** `get  /orders` is `GET /orders`. */
function spelt(written: string): string {
  return written.replace(/^([a-z]+|\*)\s+(?=[/*])/i, (_, method: string) => `${method.toUpperCase()} `);
}

// A glob with no space is about names only, or `*charges*` would take in every path that holds the word.
function matches(glob: string, { route, operationId, name }: Omit<Offered, 'keys' | 'isChosen'>): boolean {
  const texts = glob.includes(' ') ? [route, operationId] : [operationId, name ?? ''];
  return texts.some((text) => text !== undefined && matchesGlob(glob, text));
}
