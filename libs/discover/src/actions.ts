import { wordsOf } from './words.js';

/** What a request wants done, or what a tool does. `act` is a change of no plainer kind. */
export type Action = 'read' | 'create' | 'update' | 'delete' | 'act';

const VERBS: Record<Exclude<Action, 'act'>, string> = {
  read: 'get list show see view read fetch retrieve check find search look download count',
  create:
    'create add new make start open raise draft generate register build put insert attach upload save store',
  update: 'update change edit modify patch replace set fix rename adjust upgrade downgrade bump move switch',
  delete: 'delete remove erase wipe clear drop revoke kick bin trash discard destroy purge',
};
const QUESTIONS = 'what which who when where why how is are was were do does did has have any';

const ACTIONS = new Map(
  Object.entries(VERBS).flatMap(([action, verbs]) =>
    verbs.split(' ').map((verb) => [verb, action as Action]),
  ),
);
const QUESTION_WORDS = new Set(QUESTIONS.split(' '));

/** Verbs of two words, which may stand apart. */
const PHRASAL: [RegExp, Action][] = [
  [/^(?:take|tear) (?:\S+ ){0,4}?(?:off|out|back|down)\b|\bno longer\b/, 'delete'],
  [/^(?:set|sign|spin) (?:\S+ ){0,2}?up\b/, 'create'],
  [/^(?:give|tell|get) me\b/, 'read'],
  [/^kick off\b/, 'act'],
  [/^make (?:the|it|this|that)\b/, 'update'],
];

export const CLAUSE_END = /[,;:?!]|\.\s/;

/** Told from how each clause begins. The first that says anything decides. */
export function actionOfClauses(clauses: string[][]): Action {
  for (const words of clauses) {
    const [first = ''] = words;
    const phrasal = PHRASAL.find(([pattern]) => pattern.test(words.join(' ')))?.[1];
    const action = phrasal ?? (QUESTION_WORDS.has(first) ? 'read' : ACTIONS.get(first));
    if (action) return action;
  }
  return 'act';
}

/** For a tool that is no read. A verb in its name says more than the method, which some APIs give as POST throughout. */
export function actionOfTool(name: string, methodVerb = ''): Action {
  if (methodVerb === 'delete') return 'delete';
  const actions = [...wordsOf(name), methodVerb].map((word) => ACTIONS.get(word));
  return actions.find((action) => action && action !== 'read') ?? 'act';
}

export function isPlainVerb(word: string): boolean {
  return ACTIONS.has(word);
}
