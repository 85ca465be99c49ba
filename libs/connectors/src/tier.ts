import type { Tier } from '#libs/contracts';

/** In the order that they are asked. */
export const TIER_QUESTIONS = {
  risky: 'Will it destroy anything in prod, or is it of high risk?',
  onlyThirdParty: 'Is a third party the only way to reach that action?',
  needsReceipt: 'Is the receipt the point, so that the effect must be verified?',
  broker: 'Does a broker, or a server that you run, already reach it?',
  remoteMcp: 'Is there a remote MCP server for it?',
  oneRequest: "Is each action one request to the vendor's API, or fixed GraphQL?",
  sequence: 'Does it take a sequence of two to four requests, a join of pages or a stable mapping?',
};
export type TierQuestion = keyof typeof TIER_QUESTIONS;
export type TierAnswers = Partial<Record<TierQuestion, boolean>>;

export interface TierChoice {
  tier: Tier | 'stop' | 'unsupported';
  /** What to write in `workspace.yaml`. */
  target?: string;
  reason: string;
}

const STOP: TierChoice = {
  tier: 'stop',
  reason: 'Only a third party reaches an action that is destructive in prod or of high risk. Do not connect it.',
};
const UNSUPPORTED: TierChoice = { tier: 'unsupported', reason: 'No tier that is open to it fits.' };

type Way = TierChoice & { question: TierQuestion };

const FEDERATED: Way[] = [
  {
    question: 'broker',
    tier: 'federated',
    target: 'catalog_remote (a broker), or open_api with custody: federated (your server)',
    reason: 'A broker or a server of your own reaches it, and no call needs a verified receipt.',
  },
  {
    question: 'remoteMcp',
    tier: 'federated',
    target: 'mcp_remote',
    reason: 'A remote MCP server reaches it, and no call needs a verified receipt.',
  },
];
const DIRECT: Way[] = [
  { question: 'oneRequest', tier: 'native', target: 'open_api', reason: 'Each action is one request.' },
  {
    question: 'sequence',
    tier: 'trusted_worker',
    target: 'worker',
    reason: 'It takes a sequence, a join or a mapping.',
  },
];

/** The tier that `answers` lead to, or the question to ask next. An answer that is not asked for is ignored. */
export function chooseTier(answers: TierAnswers): TierChoice | { ask: TierQuestion } {
  if (answers.risky === undefined) return { ask: 'risky' };
  const second = answers.risky ? 'onlyThirdParty' : 'needsReceipt';
  if (answers[second] === undefined) return { ask: second };
  if (answers.risky && answers.onlyThirdParty) return STOP;

  const bar = answers.risky ? 'It is destructive in prod or of high risk' : answers.needsReceipt && 'The receipt is the point';
  const barred = bar ? `${bar}, so it cannot be federated. ` : '';
  for (const { question, ...choice } of bar ? DIRECT : [...FEDERATED, ...DIRECT]) {
    if (answers[question] === undefined) return { ask: question };
    if (answers[question]) return { ...choice, reason: barred + choice.reason };
  }
  return { ...UNSUPPORTED, reason: barred + UNSUPPORTED.reason };
}
