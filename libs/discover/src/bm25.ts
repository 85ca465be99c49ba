import { pairKeyOf, POSTING_LENGTH } from './catalog.js';
import type { Term } from './query.js';
import { type Field, FIELDS } from './subject.js';
import type { View } from './view.js';
import { rootOf } from './words.js';

const K1 = 1.2;
// Added to each word's rarity. An API's main nouns are its commonest words, and still matter.
const RARITY_FLOOR = 1;
const SYNONYM_WEIGHT = 0.8;
const KIN_WEIGHT = 0.7;
const MINOR_WEIGHT = 0.6;

/** BM25F's weight for each field, and its b: how much a long field is held against a match. */
const TUNING: Record<Field, { weight: number; b: number }> = {
  name: { weight: 2.5, b: 0.5 },
  summary: { weight: 2.5, b: 0.6 },
  detail: { weight: 0.6, b: 0.6 },
  features: { weight: 1, b: 0.4 },
  arguments: { weight: 0.6, b: 0.6 },
  keywords: { weight: 6, b: 0 },
  connection: { weight: 6, b: 0 },
};
const BY_FIELD = FIELDS.map((field) => TUNING[field]);

/** The keys of the index that a term may match, each with what such a match is worth. */
export function formsOf({ kin }: View, { stem, joined, synonyms }: Term): Map<string, number> {
  const weighted = (stems: string[], weight: number): [string, number][] =>
    stems.flatMap((each) => [
      [each, weight],
      [pairKeyOf(each), weight],
    ]);
  const relatives = kin.get(rootOf(stem ?? '') ?? '') ?? [];
  // Weakest first, since a later entry replaces an earlier one.
  return new Map([
    ...relatives.map((each): [string, number] => [each, KIN_WEIGHT]),
    ...weighted(synonyms, SYNONYM_WEIGHT),
    ...weighted([stem ?? [], joined ?? []].flat(), 1),
  ]);
}

/** By entry, what one term adds to its score. Hidden entries get 0, and count for nothing. */
export function scoresOf(view: View, term: Term, forms: Map<string, number>): Float64Array {
  const scores = new Float64Array(view.entries.length);
  for (const [key, worth] of forms) {
    const postings = view.postings.get(key);
    if (!postings) continue;
    const weight = worth * (term.isMinor ? MINOR_WEIGHT : 1) * rarityOf(view, postings);
    for (let at = 0; at < postings.length; at += POSTING_LENGTH) {
      const entry = postings[at] ?? 0;
      if (!view.visible[entry]) continue;
      const frequency = frequencyOf(view, postings, at);
      scores[entry] = Math.max(scores[entry] ?? 0, (weight * frequency) / (K1 + frequency));
    }
  }
  return scores;
}

function rarityOf({ visible, size }: View, postings: Uint32Array): number {
  let holders = 0;
  for (let at = 0; at < postings.length; at += POSTING_LENGTH) holders += visible[postings[at] ?? 0] ?? 0;
  return RARITY_FLOOR + Math.log(1 + (size - holders + 0.5) / (holders + 0.5));
}

function frequencyOf({ entries, meanLengths }: View, postings: Uint32Array, at: number): number {
  const lengths = entries[postings[at] ?? 0]?.lengths ?? [];
  let frequency = 0;
  let field = 0;
  for (const { weight, b } of BY_FIELD) {
    const count = postings[at + 1 + field];
    if (count)
      frequency += (weight * count) / (1 - b + (b * (lengths[field] ?? 0)) / (meanLengths[field] ?? 1));
    field++;
  }
  return frequency;
}
