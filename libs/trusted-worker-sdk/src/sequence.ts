import type { Json, JsonObject } from '#libs/json';
import { type PlannedRequest, PROTOCOL, type Question, type Reply, type VendorAnswer } from './protocol.js';

/** Ends a call with a message for the agent. Any other error is a fault of the worker, and the agent is not shown it. */
export class ToolError extends Error {}

/** The vendor refused a request, or its answer was not JSON. */
export class VendorError extends ToolError {
  constructor(readonly answer: VendorAnswer) {
    const said = (answer.json as { message?: unknown } | null | undefined)?.message ?? answer.fault;
    const cause = typeof said === 'string' ? `: ${said}` : isSuccess(answer) ? ', but not with JSON.' : '.';
    super(`The vendor answered ${answer.status}${cause}`);
  }
}

/** A sequence's only way to the vendor. Each request ends this run, and the next run gets its answer. */
export interface Vendor {
  /** Gives the answer, whatever its status. */
  send(request: PlannedRequest): Promise<VendorAnswer>;
  /** Sends `body` as JSON, and gives the JSON of a 2xx, or null for an empty one. Else it throws `VendorError`. */
  json<T = Json>(method: string, url: string, body?: Json): Promise<T>;
  /** The same in every run of one call: a source of idempotency keys and unique names. */
  receiptId: string;
}

/**
 * One tool. It is run from its start for every step, so it must plan the same requests from the same arguments
 * and answers: no clock, no randomness and no I/O of its own.
 */
export type Sequence<Arguments = JsonObject> = (args: Arguments, vendor: Vendor) => Promise<unknown>;

/** By their names in the workspace. The gateway has checked the arguments against each tool's `input`. */
export type Sequences = Record<string, Sequence<never>>;

/** Replays a sequence over the answers so far, up to its next request or its end. */
export async function nextStep(tools: Sequences, question: Question): Promise<Reply> {
  const { tool, answers, receiptId } = question;
  const sequence = Object.hasOwn(tools, tool) ? tools[tool] : undefined;
  if (!sequence) return { protocol: PROTOCOL, error: { message: `This worker has no tool ${tool}.` } };

  let sent = 0;
  let plan: (reply: Reply) => void;
  const planned = new Promise<Reply>((resolve) => (plan = resolve));
  const send: Vendor['send'] = (request) => {
    const answer = answers[sent++];
    if (answer) return Promise.resolve(answer);
    plan({ protocol: PROTOCOL, request });
    // It never settles, so no `catch` or `finally` in the sequence takes the pause for a failure.
    return new Promise(() => undefined);
  };
  const json = async <T>(method: string, url: string, body?: Json): Promise<T> =>
    jsonOf(await send({ method, url, json: body })) as T;

  const run = async (): Promise<Reply> => {
    try {
      const result = await sequence(question.arguments as never, { send, json, receiptId });
      return { protocol: PROTOCOL, result: (result ?? null) as Json };
    } catch (error) {
      if (error instanceof ToolError) return { protocol: PROTOCOL, error: { message: error.message } };
      throw error;
    }
  };
  const reply = await Promise.race([planned, run()]);
  if (sent < answers.length)
    throw new Error(`${tool} made ${sent} requests in this run, and ${answers.length} in earlier ones`);
  return reply;
}

/** The JSON of a 2xx, or null for an empty one. Throws `VendorError` for any other answer. */
export function jsonOf(answer: VendorAnswer): Json {
  const { json = null, text, base64, fault } = answer;
  if (!isSuccess(answer) || (text ?? base64 ?? fault) !== undefined) throw new VendorError(answer);
  return json;
}

function isSuccess({ status }: VendorAnswer): boolean {
  return status >= 200 && status < 300;
}
