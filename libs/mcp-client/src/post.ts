import { createParser } from 'eventsource-parser';
import { type Connection, JSON_DEPTH_MAX } from '#libs/contracts';
import type { Answer, Credential, Egress, Exchange, Head } from '#libs/egress';
import { isJsonObject, type Json, JsonError, type JsonObject, parseJson, stringifyJson } from '#libs/json';

const EVENTS = 'text/event-stream';
/** A stream that ends by itself after its reply leaves its socket fit for the next call. */
const LINGER_MS = 1000;
/** Room for the envelope, and for a listed tool that is then found too deep by itself. */
const DEPTH_MAX = 4 * JSON_DEPTH_MAX;

/** The way to one server, with one caller's credential. */
export interface Link {
  egress: Egress;
  connection: Connection;
  credential: Credential | undefined;
  /** This process is stopping. */
  signal: AbortSignal;
}

export interface Post {
  method?: 'GET' | 'DELETE';
  /** In place of the path of the connection's URL. */
  path?: string;
  headers: Record<string, string>;
  message?: object;
  /** The request whose reply ends the wait. */
  awaited?: number;
  timeoutMs: number;
  /** It has no effect, so it may follow a redirect within the origin. */
  isHarmless?: boolean;
  hangUp?: AbortSignal;
  /** Hears the server's notifications and requests. */
  hear?: (message: JsonObject) => void;
}

const MISSING_CAPABILITY = -32021;
const CLIENT_CAPABILITIES = ['elicitation', 'roots', 'sampling'];

export interface RpcFault {
  code: number | undefined;
  message: string;
  /** It answers our request, and is not just a refusal of the HTTP request. */
  isAddressed: boolean;
  /** What the server needs of its client, where that is why it refused. */
  requiredCapabilities?: Record<string, object>;
}

/** A server's answer, scrubbed. With neither `value` nor `error`, no reply was in it. */
export interface Reply extends Omit<Answer, 'result' | 'requestId'> {
  value?: JsonObject;
  error?: RpcFault;
  sessionId?: string;
  /** Where redirects led. */
  path?: string;
  /** Where a stream that ended early can be taken up again, and when. */
  lastEventId?: string;
  resumeAfterMs?: number;
}

export type Posted = Reply | Exclude<Exchange, Answer>;

/** One HTTP exchange. It ends as soon as the awaited reply is in hand, whether as JSON or as an event. */
export function post({ egress, connection, credential, signal }: Link, sent: Post): Promise<Posted> {
  const url = new URL(connection.baseUrl);
  const request = {
    method: sent.method ?? 'POST',
    server: url.origin,
    target: (sent.path ?? url.pathname) + url.search,
    headers: {
      accept: `application/json, ${EVENTS}`,
      ...(sent.message && { 'content-type': 'application/json' }),
      ...sent.headers,
    },
    body: sent.message && stringifyJson({ jsonrpc: '2.0', ...sent.message }),
  };
  const reply: Reply = { kind: 'answered', status: 0 };
  const hangUp = new AbortController();
  const leave = (): void => hangUp.abort();
  let linger: NodeJS.Timeout | undefined;

  return new Promise<Posted>((resolve, reject) => {
    const take = (json: string | undefined): void => {
      for (const message of messagesIn(json)) {
        if (reply.value ?? reply.error?.isAddressed) return;
        if (typeof message.method === 'string') sent.hear?.(message);
        else Object.assign(reply, repliedBy(message, sent.awaited));
      }
    };
    const events = createParser({
      onRetry: (waitMs) => (reply.resumeAfterMs = waitMs),
      onEvent({ id, data }) {
        reply.lastEventId = id ?? reply.lastEventId;
        take(scrubbed(data, credential));
      },
    });
    const open = ({ status, headers, path }: Head): ((chunk: Buffer) => void) | undefined => {
      Object.assign(reply, { status, sessionId: headers['mcp-session-id']?.toString(), path });
      const isStream = status === 200 && String(headers['content-type']).toLowerCase().startsWith(EVENTS);
      if (!isStream || headers['content-encoding']) return undefined;
      const decoder = new TextDecoder();
      return (chunk) => {
        events.feed(decoder.decode(chunk, { stream: true }));
        if (!reply.value && !reply.error?.isAddressed) return;
        linger ??= setTimeout(leave, LINGER_MS);
        resolve(reply);
      };
    };

    if (sent.hangUp?.aborted) leave();
    sent.hangUp?.addEventListener('abort', leave);
    egress
      .send(connection, request, credential, signal, {
        timeoutMs: sent.timeoutMs,
        repeatable: sent.isHarmless ? 'read' : undefined,
        tap: { open, hangUp: hangUp.signal },
      })
      .then((exchange) => {
        clearTimeout(linger);
        sent.hangUp?.removeEventListener('abort', leave);
        if (exchange.kind !== 'answered') return resolve(exchange);
        const { result, requestId, ...answer } = exchange;
        if (result?.encoding === 'json') take(result.body);
        else if (result?.mediaType === EVENTS) events.feed(result.body);
        resolve({ ...reply, ...answer });
      })
      .catch(reject);
  });
}

/** Undefined for a frame that is not JSON, or that cannot be rid of the credential. Nothing of it is passed on. */
function scrubbed(data: string, credential: Credential | undefined): string | undefined {
  if (!credential) return data;
  try {
    // The scrubber takes only valid JSON.
    JSON.parse(data);
  } catch {
    return undefined;
  }
  return credential.scrubber().json(data);
}

/** A server of March 2025 may send several at once. */
function messagesIn(json: string | undefined): JsonObject[] {
  try {
    return json ? ([parseJson(json, DEPTH_MAX)] as unknown[]).flat().filter(isJsonObject) : [];
  } catch (error) {
    if (error instanceof JsonError) return [];
    throw error;
  }
}

function repliedBy({ id, result, error }: JsonObject, awaited?: number): Pick<Reply, 'value' | 'error'> {
  const isAddressed = awaited !== undefined && (id === awaited || id === String(awaited));
  if (isAddressed && isJsonObject(result)) return { value: result };
  if (!isJsonObject(error) || !(isAddressed || typeof id !== 'number')) return {};
  const { code, message, data }: Partial<Record<string, Json>> = error;
  return {
    error: {
      code: typeof code === 'number' ? code : undefined,
      message: typeof message === 'string' ? message : '',
      isAddressed,
      ...(code === MISSING_CAPABILITY && { requiredCapabilities: capabilitiesIn(data) }),
    },
  };
}

function capabilitiesIn(data: Json | undefined): Record<string, object> {
  const required = isJsonObject(data) ? data.requiredCapabilities : undefined;
  const names = CLIENT_CAPABILITIES.filter((name) => isJsonObject(required) && name in required);
  return Object.fromEntries(names.map((name) => [name, {}]));
}
