import { z } from 'zod';
import { JSON_DEPTH_MAX, type Tool } from '#libs/contracts';
import {
  isJsonObject,
  type Json,
  JsonError,
  type JsonObject,
  parseJson,
  RawJson,
  stringifyJson,
} from '#libs/json';
import { BOUNDS, PROTOCOL, type VendorAnswer } from '#libs/trusted-worker-sdk';
import { Breach } from './address.js';
import { type Plan, PlannedRequest, planOf, type WorkerConnection } from './plan.js';

const MESSAGE_LENGTH_MAX = 2000;

const Reply = z.object({
  request: PlannedRequest.optional(),
  result: z.custom<Json>().optional(),
  error: z.object({ message: z.string().min(1) }).optional(),
});

export type Next =
  { kind: 'request'; plan: Plan } | { kind: 'result'; result: Json } | { kind: 'error'; message: string };

/** One call's questions to a worker, and the rules and bounds that its replies are held to. It does no I/O. */
export class Dialogue {
  private readonly answers: RawJson[] = [];
  private answerBytes = 0;
  private writes = 0;

  constructor(
    private readonly connection: WorkerConnection,
    private readonly tool: Pick<Tool, 'id' | 'readOnly'>,
    private readonly receiptId: string,
    private readonly args: JsonObject,
  ) {}

  /** Throws `Breach` once the answers are too much to send. */
  question(): string {
    if (this.answerBytes > BOUNDS.answerBytes)
      throw new Breach(`asked for more than ${BOUNDS.answerBytes / 2 ** 20} MiB of answers`);
    const { connection, tool, receiptId, args, answers } = this;
    const name = tool.id.slice(connection.name.length + 1);
    return stringifyJson({ protocol: PROTOCOL, tool: name, receiptId, arguments: args, answers });
  }

  /** Reads the worker's reply to the last question. Throws `Breach`. */
  read(text: string): Next {
    const { request, result, error } = replyOf(text);
    if (result !== undefined) return { kind: 'result', result };
    if (!request)
      return { kind: 'error', message: (error?.message ?? '').slice(0, MESSAGE_LENGTH_MAX).toWellFormed() };
    const plan = planOf(this.connection, request);
    if (plan.writes && this.tool.readOnly) throw new Breach('planned a write for a tool that only reads');
    if (plan.writes && ++this.writes > BOUNDS.writes)
      throw new Breach(`planned more than ${BOUNDS.writes} writes`);
    if (this.answers.length >= BOUNDS.requests)
      throw new Breach(`planned more than ${BOUNDS.requests} requests`);
    return { kind: 'request', plan };
  }

  add(answer: VendorAnswer): void {
    const text = stringifyJson(answer);
    this.answerBytes += Buffer.byteLength(text);
    this.answers.push(new RawJson(text));
  }
}

function replyOf(text: string): z.infer<typeof Reply> {
  let given: Json;
  try {
    given = parseJson(text, JSON_DEPTH_MAX);
  } catch (error) {
    throw error instanceof JsonError
      ? new Breach('replied with something other than JSON that can be read')
      : error;
  }
  if (!isJsonObject(given) || given.protocol !== PROTOCOL)
    throw new Breach(`did not reply in protocol ${PROTOCOL}`);
  const { data, error } = Reply.safeParse(given);
  if (!data)
    throw new Breach(`replied with a malformed "${error.issues[0]?.path.slice(0, 2).join('.') ?? ''}"`);
  if ([data.request, data.result, data.error].filter((each) => each !== undefined).length !== 1)
    throw new Breach('did not reply with exactly one of "request", "result" and "error"');
  return data;
}
