import type { z } from 'zod';
import type { ErrorCode, Result, RevocationStep, Tool, VendorRequest } from '#libs/contracts';
import type { Answer, Exchange } from '#libs/egress';
import type { JsonObject } from '#libs/json';

/** Sends one request to the broker, under its key. */
export type Ask = (request: VendorRequest) => Promise<Exchange>;

/** Why an account cannot be used or deleted. The message is a clause, and quotes nothing that the broker said. */
export class BrokerFault extends Error {
  constructor(
    reason: string,
    readonly code: ErrorCode = 'account_refused',
  ) {
    super(reason);
  }
}

/** The broker's own word that a call came to nothing, or may have. `reason` is a clause. */
export interface BrokerFailure {
  kind: 'broker_failed';
  code: 'broker_error' | 'vendor_error';
  reason: string;
  mayHaveRun: boolean;
  isPassing: boolean;
  retryAfterMs?: number;
  result?: Result;
}

export interface BrokeredCall {
  workspace: string;
  tool: Tool;
  args: JsonObject;
  /** The request as it would go straight to the vendor. */
  direct: () => VendorRequest;
}

/** `check` throws a `BrokerFault` if the account may not carry calls. */
export type Account = { kind: 'own'; check(): Promise<void> | void } | { kind: 'absent' | 'foreign' };

/** One account at one broker. Whatever takes `ask` throws a `BrokerFault` unless it gets an answer that it knows. */
export interface Broker {
  title: string;
  /** Its answers carry the vendor's own status and request id. */
  relaysHttp: boolean;
  /** How an operator makes an account a workspace's own. */
  ownership: string;
  find(ask: Ask, workspace: string): Promise<Account>;
  /** Checks what seldom changes, and costs a request to the vendor. */
  probe?(ask: Ask): Promise<void>;
  remove(ask: Ask): Promise<RevocationStep>;
  requestOf(call: BrokeredCall): VendorRequest;
  /** Takes the vendor's answer out of the broker's. */
  read(answer: Answer): Answer | BrokerFailure;
}

export function requestTo(method: string, path: string, query: Record<string, string>): VendorRequest {
  return {
    method,
    target: `${path}?${new URLSearchParams(query).toString()}`,
    headers: { accept: 'application/json' },
  };
}

export function answerFrom(title: string, exchange: Exchange): Answer {
  if (exchange.kind === 'answered') return exchange;
  const code = exchange.kind === 'not_sent' ? exchange.code : 'vendor_unreachable';
  throw new BrokerFault(`${title} could not be asked, because ${exchange.reason}`, code);
}

export function jsonIn({ result }: Answer): unknown {
  return result?.encoding === 'json' ? JSON.parse(result.body) : undefined;
}

/** The body of a 200, as far as `schema` reads it. */
export function bodyFrom<T>(title: string, exchange: Exchange, schema: z.ZodType<T>): T {
  const answer = answerFrom(title, exchange);
  const { status } = answer;
  if (status === 401 || status === 403)
    throw new BrokerFault(`${title} refused its key, with ${status}`, 'secret_unavailable');
  if (status !== 200)
    throw new BrokerFault(
      `${title} answered ${status}`,
      isPassing(status) ? 'vendor_unreachable' : 'broker_error',
    );
  const { success, data } = schema.safeParse(jsonIn(answer));
  if (!success) throw new BrokerFault(`${title}'s answer is not in the form expected`, 'broker_error');
  return data;
}

export function isPassing(status: number): boolean {
  return status === 429 || status >= 500;
}
