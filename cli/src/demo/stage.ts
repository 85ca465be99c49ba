import { isDeepStrictEqual } from 'node:util';
import type { Receipt } from '#libs/contracts';
import type { AdminClient } from '../admin-client.js';
import { EXIT, Failure } from '../exit.js';
import { print } from '../output.js';
import type { Agent, ToolAnswer, ToolCall } from './agent.js';
import type { Provider } from './provider.js';
import type { Shop } from './shop.js';
import type { Stripe } from './stripe.js';

const LABEL_WIDTH = 9;

export interface Scene {
  title: string;
  play: (stage: Stage) => Promise<void>;
}

/** What a scene acts on, and how it tells what happened. */
export class Stage {
  /** Every call so far, with its answer. */
  readonly calls: (ToolCall & ToolAnswer)[] = [];

  constructor(
    readonly agent: Agent,
    /** The admin API, within the demo's workspace. */
    readonly admin: AdminClient,
    readonly shop: Shop,
    readonly provider: Provider,
    readonly stripe: Stripe,
  ) {}

  say(label: string, text: string): void {
    print(text.replace(/^/gm, (_, at: number) => `   ${(at === 0 ? label : '').padEnd(LABEL_WIDTH)}`));
  }

  /** Calls a tool as the agent, and shows both directions. */
  async call(call: ToolCall): Promise<ToolAnswer> {
    const keyed = call.idempotencyKey ? `, idempotency key ${call.idempotencyKey}` : '';
    this.say('call', `${call.tool} ${JSON.stringify(call.args)}${keyed}`);
    const answer = await this.agent.call(call);
    const { id, outcome, verification, trust } = answer.receipt;
    this.say('answer', answer.error ? `${answer.error.code}: ${answer.text}` : answer.text);
    this.say('receipt', `${id} ${outcome}, ${verification}, ${trust}`);
    this.calls.push({ ...call, ...answer });
    return answer;
  }

  /** A receipt in full, from the ledger. */
  receipt(id: string): Promise<Receipt> {
    return this.admin.get(['receipts', id]);
  }

  /** Shows `claim` if `found` equals `expected`. Otherwise the demo ends. */
  check(claim: string, found: unknown, expected: unknown): void {
    if (!isDeepStrictEqual(found, expected)) {
      throw new Failure(
        `The demo could not confirm that ${claim}.\n` +
          `Expected ${JSON.stringify(expected)}\nFound    ${JSON.stringify(found)}`,
        EXIT.invalid,
      );
    }
    this.say('checked', claim);
  }
}
