import { formsOf, scoresOf } from './bm25.js';
import type { Entry } from './catalog.js';
import { type Query, queryOf } from './query.js';
import type { View } from './view.js';
import { wordsOf } from './words.js';

/** What BM25's score is multiplied by. They were chosen on test/corpus/search-tuning.yaml. */
const FACTORS = {
  wholeNameMatched: 1.8,
  likeliestConnection: 1.7,
  readsOrWritesAsAsked: 1.4,
  changesAsAsked: 1.3,
  connectionNamed: 1.3,
  listsAsAsked: 1.15,
  deletesUnasked: 0.8,
  deprecated: 0.8,
};
const DEPTH_EXPONENT = -0.1;

export const CONFIDENCES = ['low', 'medium', 'high'] as const;
export type Confidence = (typeof CONFIDENCES)[number];

/** It holds no score: that means nothing outside one search, and would be taken for a probability. */
export interface Hit {
  entry: Entry;
  confidence: Confidence;
  /** The query's own words. */
  matched: string[];
}

interface Scored {
  entry: Entry;
  score: number;
  /** A bit for each term. */
  terms: number;
  /** The share of its name that the query matched. */
  fit: number;
}

interface Matches {
  scores: Float64Array;
  terms: Uint32Array;
  keys: Set<string>;
  /** By connection, how much of its vocabulary the query is, from 0 to 1. */
  affinity: Map<string, number>;
}

/** The best `limit` entries that `isWanted`, best first. Ties go by id, and confidence never rises down the list. */
export function rank(view: View, text: string, limit: number, isWanted: (entry: Entry) => boolean): Hit[] {
  const query = queryOf(text, view.connectionWords);
  const { scores, terms, keys, affinity } = matchesOf(view, query);
  const named = namedIn(query, view);
  const name = text.trim();
  const exact = view.entries.find(
    (entry, index) =>
      view.visible[index] && (entry.id === name || entry.tool?.listedName === name) && isWanted(entry),
  );
  const best: Scored[] = [];
  view.entries.forEach((entry, index) => {
    const bm25 = scores[index];
    if (!bm25 || entry === exact || !isWanted(entry)) return;
    const fit = fitOf(view, entry, keys);
    const score =
      bm25 *
      partly(FACTORS.wholeNameMatched, fit) *
      partly(FACTORS.likeliestConnection, entry.capability ? 1 : (affinity.get(entry.connection) ?? 0)) *
      (named.has(entry.connection) ? FACTORS.connectionNamed : 1) *
      suitabilityOf(entry, query);
    if (score >= (best[limit - 1]?.score ?? 0))
      keep(best, limit, { entry, score, terms: terms[index] ?? 0, fit });
  });
  let ceiling = CONFIDENCES.length - 1;
  const hits = best.map((scored): Hit => {
    const matched = query.terms.filter((_, bit) => (scored.terms >>> bit) & 1);
    const lead = scored.score / (best[0]?.score ?? 1);
    ceiling = Math.min(ceiling, CONFIDENCES.indexOf(confidenceOf(scored, query, lead)));
    return {
      entry: scored.entry,
      confidence: CONFIDENCES[ceiling] ?? 'low',
      matched: matched.map((term) => term.text),
    };
  });
  return exact
    ? [{ entry: exact, confidence: 'high' as const, matched: [name] }, ...hits].slice(0, limit)
    : hits;
}

/** The connections that a request mentions by name. */
export function connectionsNamedIn(view: View, text: string): Set<string> {
  return namedIn(queryOf(text, view.connectionWords), view);
}

function namedIn({ terms }: Query, { sizes }: View): Set<string> {
  const said = new Set(terms.map(({ text }) => text));
  return new Set(
    [...sizes.keys()].filter((connection) => wordsOf(connection).some((word) => said.has(word))),
  );
}

function matchesOf(view: View, query: Query): Matches {
  const { entries, sizes } = view;
  const [scores, terms] = [new Float64Array(entries.length), new Uint32Array(entries.length)];
  const keys = new Set<string>();
  const affinity = new Map<string, number>();
  query.terms.forEach((term, bit) => {
    const forms = formsOf(view, term);
    for (const key of forms.keys()) keys.add(key);
    const added = scoresOf(view, term, forms);
    const totals = new Map<string, number>();
    for (let index = 0; index < added.length; index++) {
      const score = added[index];
      if (!score) continue;
      scores[index] = (scores[index] ?? 0) + score;
      terms[index] = (terms[index] ?? 0) | (1 << bit);
      const connection = entries[index]?.connection ?? '';
      totals.set(connection, (totals.get(connection) ?? 0) + score);
    }
    if (term.isMinor) return;
    for (const [connection, total] of totals) {
      // Smoothed, or one chance match would make a small connection the likeliest.
      const density = (5 * total) / ((sizes.get(connection) ?? 0) + 30);
      affinity.set(connection, (affinity.get(connection) ?? 0) + Math.log1p(density));
    }
  });
  const most = Math.max(...affinity.values());
  for (const [connection, value] of affinity) affinity.set(connection, value / most);
  return { scores, terms, keys, affinity };
}

/** A word that most names of the connection have, such as v1, counts for little. */
function fitOf({ sizes, nameWordUses }: View, { connection, nameWords }: Entry, keys: Set<string>): number {
  const size = sizes.get(connection) ?? 1;
  let [matched, whole] = [0, 0];
  for (const { index, stem } of nameWords) {
    const weight = Math.log1p(size / (nameWordUses[index] ?? 1));
    whole += weight;
    if (keys.has(stem)) matched += weight;
  }
  return whole && matched / whole;
}

function suitabilityOf({ action, lists, deprecated, depth }: Entry, query: Query): number {
  let factor = depth ** DEPTH_EXPONENT;
  if ((action === 'read') === (query.action === 'read')) factor *= FACTORS.readsOrWritesAsAsked;
  if (action === query.action && action !== 'read') factor *= FACTORS.changesAsAsked;
  if (lists && query.action === 'read' && query.isPlural) factor *= FACTORS.listsAsAsked;
  if (action === 'delete' && !query.mayDelete) factor *= FACTORS.deletesUnasked;
  return deprecated ? factor * FACTORS.deprecated : factor;
}

function partly(factor: number, share: number): number {
  return 1 + (factor - 1) * share;
}

function keep(best: Scored[], limit: number, scored: Scored): void {
  const { score, entry } = scored;
  const before = best.findIndex(
    (each) => each.score < score || (each.score === score && each.entry.id > entry.id),
  );
  best.splice(before < 0 ? best.length : before, 0, scored);
  best.length = Math.min(best.length, limit);
}

/** `lead` is its score over the best one. */
function confidenceOf({ entry, terms, fit }: Scored, query: Query, lead: number): Confidence {
  const counted = query.terms.flatMap((term, bit) => (term.isMinor ? [] : (terms >>> bit) & 1));
  const explained = counted.reduce((sum, bit) => sum + bit, 0) / (counted.length || 1);
  const agrees = (entry.action === 'read') === (query.action === 'read');
  const isClose = agrees
    ? (explained >= 0.6 && fit >= 0.5) || (explained === 1 && counted.length >= 3)
    : explained === 1 && fit === 1;
  if (lead >= 0.9 && isClose) return 'high';
  return lead >= 0.6 && explained >= 0.4 ? 'medium' : 'low';
}
