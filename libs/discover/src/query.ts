import { z } from 'zod';
import { type Action, actionOfClauses, CLAUSE_END, isPlainVerb } from './actions.js';
import { synonymsOf } from './synonyms.js';
import { isSignificant, runsOf, stemOf, wordsOf } from './words.js';

const QUERY_LENGTH_MAX = 1000;
// Which terms an entry matched is kept in 32 bits.
const TERMS_MAX = 32;

export const QueryText = z.string().trim().min(1).max(QUERY_LENGTH_MAX);
export const ResultLimit = z.int().min(1).max(25).default(5);

const COURTESY = /^\s*(?:please|(?:can|could|would|will) you(?: please)?)\b/i;

const setOf = (words: string): Set<string> => new Set(words.split(' '));
const ASIDES = setOf('so because saying about until once since');
const BEFORE_VERBS = setOf('to and then please i we you s a');
const TIMES = setOf('today yesterday tomorrow tonight morning hour hours minute minutes week weeks');

/** A value tells only what kind of thing it is. */
const VALUES: [RegExp, string][] = [
  [/\bhttps?:\/\/\S+/g, 'url'],
  [/(?<![\w.+-])[\w.+-]+@[\w-]+\.[\w.-]+/g, 'email'],
  [/\+\d{7,}/g, 'phone'],
  [/(?<!\S)#\p{L}[\p{L}\p{N}_-]*/gu, 'channel'],
  [/(?<=\w )(?:called|named|titled) \S+/g, ''],
];

/** One word or phrase of a query. It counts once, by the best of its forms. */
export interface Term {
  /** In lower case. */
  text: string;
  stem?: string;
  /** With the next word, so that "roll back" finds rollback. */
  joined?: string;
  synonyms: string[];
  /** It says little of what the request is about: a verb such as "add", a time, a number, or an aside. */
  isMinor: boolean;
}

export interface Query {
  terms: Term[];
  action: Action;
  /** It seems to be about several things. */
  isPlural: boolean;
  mayDelete: boolean;
}

/** `names` are the words that are not split at their capitals, such as github. */
export function queryOf(text: string, names: ReadonlySet<string>): Query {
  const request = VALUES.reduce(
    (rest, [value, kind]) => rest.replace(value, ` ${kind} `),
    text.slice(0, QUERY_LENGTH_MAX).replace(COURTESY, ''),
  );
  const clauses = request
    .split(CLAUSE_END)
    .map((clause) =>
      runsOf(clause).flatMap((run) => (names.has(run.toLowerCase()) ? run.toLowerCase() : wordsOf(run))),
    );
  const byKey = new Map<string, Term>();
  for (const term of clauses.flatMap(termsOf)) {
    const key = term.stem ?? term.text;
    if (byKey.size < TERMS_MAX && !byKey.has(key)) byKey.set(key, term);
  }
  const terms = [...byKey.values()];
  const action = actionOfClauses(clauses);
  return {
    terms,
    action,
    mayDelete: action === 'delete' || terms.some(({ synonyms }) => synonyms.includes('cancel')),
    isPlural:
      ['who', 'which', 'any'].includes(clauses[0]?.[0] ?? '') ||
      terms.some((term) => /[^su]s$/.test(term.text) && !names.has(term.text)),
  };
}

/** The terms of one clause. */
function termsOf(words: string[]): Term[] {
  const terms: Term[] = [];
  let isAside = false;
  for (let at = 0; at < words.length; at++) {
    const [word = '', next] = words.slice(at, at + 2);
    isAside ||= at > 0 && ASIDES.has(word);
    const joined = next && stemOf(word + next);
    const meant = next ? synonymsOf(word, next) : [];
    if (meant.length > 0) {
      terms.push({ text: `${word} ${words[++at] ?? ''}`, joined, synonyms: meant, isMinor: isAside });
      continue;
    }
    const stem = isSignificant(word) ? stemOf(word) : undefined;
    // In "which issues are open" or "the replica set", it is not the verb. A few keywords have no order.
    const isVerb =
      isPlainVerb(word) && (at === 0 || words.length <= 3 || BEFORE_VERBS.has(words[at - 1] ?? ''));
    const synonyms = isPlainVerb(word) && !isVerb ? [] : synonymsOf(word);
    if (stem === undefined && synonyms.length === 0) continue;
    const isMinor = isAside || isVerb || TIMES.has(word) || /^\d/.test(word);
    terms.push({ text: word, stem, joined: stem && joined, synonyms, isMinor });
  }
  return terms;
}
