import { setImmediate } from 'node:timers/promises';
import { type Capability, oncePer, type Snapshot } from '#libs/contracts';
import { BUILT_IN_TOOLS } from '#libs/inquiry';
import { isPlainVerb } from './actions.js';
import { type Described, describedCapability, describedTool, FIELDS, type Subject } from './subject.js';
import { isSignificant, rootOf, stemOf, wordsOf } from './words.js';

// Each is a few milliseconds of work.
const ENTRIES_PER_TURN = 16;
const STEMS_PER_TURN = 1024;

/** A word of a name, shared by the entries of one connection. */
export interface NameWord {
  index: number;
  stem: string;
}

export interface Entry extends Subject {
  /** In words, by field. */
  lengths: number[];
  /** Without plain verbs. */
  nameWords: NameWord[];
}

/**
 * An inverted index of a whole snapshot. It holds counts and no statistics, because those depend on
 * what the caller may see.
 */
export interface Catalog {
  entries: Entry[];
  /** By stem, a run of numbers for each entry that has it: the entry's index, then its count in each field. */
  postings: Map<string, Uint32Array>;
  /** The stems that begin alike, such as those of "subscriber" and "subscription". */
  kin: Map<string, string[]>;
  nameWordCount: number;
}

export const POSTING_LENGTH = 1 + FIELDS.length;

/** The key of two neighbouring words, which lets "statefulset" find StatefulSet. */
export const pairKeyOf = (joinedStem: string): string => `+${joinedStem}`;

/** Made at the first search of a snapshot, a little at a time so that calls go on meanwhile. */
export const catalogOf = oncePer(async ({ tools, capabilities = [] }: Snapshot): Promise<Catalog> => {
  const binders = new Map<string, Capability[]>();
  for (const capability of capabilities) {
    for (const { tool } of capability.bindings) binders.set(tool, [...(binders.get(tool) ?? []), capability]);
  }
  const builder = new Builder();
  for (const [count, each] of [...capabilities, ...tools, ...BUILT_IN_TOOLS].entries()) {
    if (count % ENTRIES_PER_TURN === 0) await setImmediate();
    builder.add(
      'bindings' in each ? describedCapability(each) : describedTool(each, binders.get(each.id) ?? []),
    );
  }
  return builder.finish();
});

class Builder {
  private readonly entries: Entry[] = [];
  private readonly postings = new Map<string, number[]>();
  private readonly nameWords = new Map<string, NameWord>();
  private readonly stems = new Map<string, string>();

  add({ texts, tool, capability, id, connection, action, lists, depth, deprecated }: Described): void {
    const words = FIELDS.map((field) => wordsOf(texts[field] ?? ''));
    const significant = words.map((inField) => inField.filter(isSignificant));
    significant.forEach((inField, field) => inField.forEach((word) => this.count(this.stemOf(word), field)));
    const [name = [], summary = []] = words;
    for (const pair of new Set([name, summary].flatMap(pairsIn)))
      this.count(pairKeyOf(this.stemOf(pair)), FIELDS.indexOf('features'));
    const nouns = name.filter((word) => isSignificant(word) && !isPlainVerb(word) && word !== 'post');
    // Spelt out, because a spread gives each entry a shape of its own, which makes a search several times slower.
    this.entries.push({
      tool,
      capability,
      id,
      connection,
      action,
      lists,
      depth,
      deprecated,
      lengths: significant.map(({ length }) => length),
      nameWords: [...new Set(nouns.map((word) => this.nameWordOf(connection, this.stemOf(word))))],
    });
  }

  async finish(): Promise<Catalog> {
    const postings = new Map<string, Uint32Array>();
    const kin = new Map<string, string[]>();
    for (const [stem, numbers] of this.postings) {
      if (postings.size % STEMS_PER_TURN === 0) await setImmediate();
      postings.set(stem, Uint32Array.from(numbers));
      const root = rootOf(stem);
      if (root !== undefined && !stem.startsWith(pairKeyOf(''))) append(kin, root).push(stem);
    }
    return { entries: this.entries, postings, kin, nameWordCount: this.nameWords.size };
  }

  private stemOf(word: string): string {
    let stem = this.stems.get(word);
    if (stem === undefined) this.stems.set(word, (stem = stemOf(word)));
    return stem;
  }

  private nameWordOf(connection: string, stem: string): NameWord {
    const key = `${connection}.${stem}`;
    const word = this.nameWords.get(key) ?? { index: this.nameWords.size, stem };
    this.nameWords.set(key, word);
    return word;
  }

  private count(stem: string, field: number): void {
    const numbers = append(this.postings, stem);
    if (numbers.at(-POSTING_LENGTH) !== this.entries.length)
      numbers.push(this.entries.length, ...FIELDS.map(() => 0));
    const at = numbers.length - FIELDS.length + field;
    numbers[at] = (numbers[at] ?? 0) + 1;
  }
}

function pairsIn(words: string[]): string[] {
  return words.flatMap((word, at) => {
    const next = words[at + 1];
    return next !== undefined && isSignificant(word) && isSignificant(next) ? word + next : [];
  });
}

/** The list under `key`, which is made if there is none. */
function append<T>(lists: Map<string, T[]>, key: string): T[] {
  let list = lists.get(key);
  if (!list) lists.set(key, (list = []));
  return list;
}
