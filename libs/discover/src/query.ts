import { z } from 'zod';
import { type Action, actionOfRequest, isPlainVerb } from './actions.js';
import { synonymsOf } from './synonyms.js';
import { isSignificant, runsOf, stemOf, wordsOf } from './words.js';

const QUERY_LENGTH_MAX = 1000;
// Which terms an entry matched is kept in 32 bits.
const TERMS_MAX = 32;

export const QueryText = z.string().trim().min(1).max(QUERY_LENGTH_MAX);
export const ResultLimit = z.int().min(1).max(25).default(5);

const COURTESY = /^\s*(?:please|(?:can|could|would|will) you(?: please)?)\b/i;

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
  /** A verb such as "add", which says little of what the request is about. */
  isPlainVerb: boolean;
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
  const words = runsOf(request).flatMap((run) =>
    names.has(run.toLowerCase()) ? run.toLowerCase() : wordsOf(run),
  );
  const terms = termsOf(words);
  const action = actionOfRequest(request);
  return {
    terms,
    action,
    mayDelete: action === 'delete' || terms.some(({ synonyms }) => synonyms.includes('cancel')),
    isPlural:
      ['who', 'which', 'any'].includes(words[0] ?? '') ||
      terms.some((term) => /[^su]s$/.test(term.text) && !names.has(term.text)),
  };
}

function termsOf(words: string[]): Term[] {
  const terms = new Map<string, Term>();
  for (let at = 0; at < words.length && terms.size < TERMS_MAX; at++) {
    const [word = '', next] = words.slice(at, at + 2);
    const joined = next && stemOf(word + next);
    const meant = next ? synonymsOf(word, next) : [];
    const stem = isSignificant(word) ? stemOf(word) : undefined;
    const term: Term =
      meant.length > 0
        ? { text: `${word} ${words[++at] ?? ''}`, joined, synonyms: meant, isPlainVerb: false }
        : {
            text: word,
            stem,
            joined: stem && joined,
            synonyms: synonymsOf(word),
            isPlainVerb: isPlainVerb(word),
          };
    const key = term.stem ?? term.text;
    if ((term.stem !== undefined || term.synonyms.length > 0) && !terms.has(key)) terms.set(key, term);
  }
  return [...terms.values()];
}
