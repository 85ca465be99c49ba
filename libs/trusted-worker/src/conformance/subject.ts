import type { KeyObject } from 'node:crypto';
import type { Tool } from '#libs/contracts';
import type { Json, JsonObject } from '#libs/json';
import type { VendorAnswer } from '#libs/trusted-worker-sdk';
import { Breach } from '../address.js';
import { Dialogue, type Next } from '../dialogue.js';
import type { Plan, WorkerConnection } from '../plan.js';
import { tokenFor } from '../token.js';

export const RECEIPT_ID = 'rcpt_conformance';

/** Posts to the worker. Throws `Breach` if no whole reply comes within the bounds. */
export type Post = (body: string, token: string | undefined) => Promise<{ status: number; text: string }>;

/** The worker under test. No request that it plans is ever sent. */
export interface Subject {
  workspace: string;
  connection: WorkerConnection;
  tools: Tool[];
  key: KeyObject;
  post: Post;
}

/** A call that succeeds, with what the vendor would answer to each of its requests. */
export interface Sample {
  tool: Tool;
  arguments: JsonObject;
  steps: { request?: string; answer: VendorAnswer }[];
  result?: Json;
}

export interface Run {
  turns: { question: string; reply: string }[];
  plans: Plan[];
  end: Exclude<Next, { kind: 'request' }> | { kind: 'unanswered' };
}

export function nameOf({ workspace, connection }: Subject): string {
  return `${workspace}/${connection.name}`;
}

export async function ask(subject: Subject, question: string): Promise<string> {
  const { status, text } = await subject.post(
    question,
    await tokenFor(subject.key, nameOf(subject), question),
  );
  if (status !== 200) throw new Breach(`answered ${status}`);
  return text;
}

/** Plays dispatch for one call, until it ends or `answerTo` has no answer. Throws `Breach`. */
export async function run(
  subject: Subject,
  call: Pick<Sample, 'tool' | 'arguments'>,
  answerTo: (at: number, plan: Plan) => VendorAnswer | undefined,
): Promise<Run> {
  const dialogue = new Dialogue(subject.connection, call.tool, RECEIPT_ID, call.arguments);
  const [turns, plans]: [Run['turns'], Plan[]] = [[], []];
  for (;;) {
    const question = dialogue.question();
    const reply = await ask(subject, question);
    turns.push({ question, reply });
    const next = dialogue.read(reply);
    if (next.kind !== 'request') return { turns, plans, end: next };
    const answer = answerTo(plans.push(next.plan) - 1, next.plan);
    if (!answer) return { turns, plans, end: { kind: 'unanswered' } };
    dialogue.add(answer);
  }
}
