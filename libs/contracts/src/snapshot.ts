import type { BrokerRef } from './brokers.js';
import type { Capability } from './capability.js';
import type { CaseDefinition } from './case-definition.js';
import type { ConnectionAuth } from './credentials.js';
import type { Effect, WebhookScheme } from './effect.js';
import type { Lock, RiskDecision } from './federation.js';
import type { JsonSchema } from './json-schema.js';
import type { Env } from './keys.js';
import type { ModelEntry, Provider } from './models.js';
import type { Recipient } from './notices.js';
import type { GraphqlOperation, ResponseView, Withheld } from './overlay.js';
import type { SignIn } from './sign-in.js';
import type { TrustedWorker } from './steps.js';
import type { Tier } from './trust.js';
import type { Work } from './work.js';

export type Target = 'open_api' | 'worker' | 'mcp_remote' | 'catalog_remote';

export interface Connection {
  name: string;
  target: Target;
  tier: Tier;
  /** It may never be federated. */
  risk?: 'high';
  baseUrl: string;
  /** The origins that it may reach besides that of `baseUrl`. `https://*.example.com` is any subdomain. */
  hosts?: string[];
  auth?: ConnectionAuth;
  allowPrivate: boolean;
  timeoutMs: number;
  /** Sent with every request. Names are in lower case. */
  headers: Record<string, string>;
  /** The vendor runs a request once for each value of this header, for `windowMs`. The name is in lower case. */
  idempotency?: { header: string; windowMs: number };
  /** How the vendor signs its events. `url` is the public one, for a scheme that signs it. */
  webhook?: { scheme: WebhookScheme; secret: string; url?: string };
  trustedWorker?: TrustedWorker;
  /** Shared by its tools' output schemas, in which `#/$defs/7` is the one at index 7. */
  outputDefinitions?: JsonSchema[];
  /** Present where its tools come from a lock file. */
  lock?: Lock;
  /** Present where a broker holds the vendor's secret. `baseUrl` and `auth` are then the broker's. */
  broker?: BrokerRef;
}

/** A named value in a request, and how it is written. */
export interface HttpField {
  name: string;
  /** An OpenAPI style, `tabDelimited` for Swagger's `tsv`, or `json` for a value sent as JSON text. */
  style: string;
  explode: boolean;
  /** Reserved characters are kept where that is safe. In a path, the value may span segments. */
  reserved?: boolean;
  /** In a multipart body, the media types or ranges of its parts. */
  types?: string[];
  /** In a multipart body, it takes files: as base64 or an object, or only as an object since a string is text. */
  file?: 'any' | 'object';
}

export interface HttpParameter extends HttpField {
  in: 'path' | 'query' | 'header';
  required?: boolean;
  /** The server reads an encoded slash as a slash, so the value may hold none. */
  slashless?: boolean;
}

export const BODY_ENCODINGS = ['json', 'form', 'multipart', 'text', 'binary'] as const;
export type BodyEncoding = (typeof BODY_ENCODINGS)[number];

export interface HttpBody {
  /** Empty for bytes whose type the caller must give. */
  mediaType: string;
  /** JSON where absent. */
  encoding?: BodyEncoding;
  /** The media types or ranges that bytes may be sent as. */
  types?: string[];
  /** A form's declared fields. The style `auto` repeats the key for a list of scalars and brackets the rest. */
  fields?: HttpField[];
}

/** All that dispatch needs to turn arguments into a request. */
export interface HttpOperation {
  /** In upper case. */
  method: string;
  /** As the document spells it, which may include a fixed query. */
  path: string;
  parameters: HttpParameter[];
  body?: HttpBody;
  accept?: string;
  /** In place of the connection's `baseUrl`. Its origin is one that the connection allows. */
  server?: string;
  /** The shapes of other operations' paths, which no path value may spell. */
  rivals?: string[];
}

export interface Tool {
  /** The identity, `connection.upstreamName`. */
  id: string;
  /** What `tools/list` shows. */
  listedName: string;
  connection: string;
  description: string;
  tags: string[];
  /** More words that should find it. */
  keywords?: string[];
  inputSchema: JsonSchema;
  /** Safe to send twice. */
  readOnly: boolean;
  destructive: boolean;
  /** What a third party calls it, whatever an overlay does. */
  upstreamName?: string;
  title?: string;
  /** Of its structured content. */
  outputSchema?: JsonSchema;
  /** A third party's own hints, which decide nothing. */
  annotations?: Record<string, unknown>;
  /** It was not in its connection's first lock file, and no policy names it. Only its own identity matches it. */
  late?: true;
  decision?: RiskDecision;
  /** Absent unless the tool is one HTTP request that the gateway builds. */
  operation?: HttpOperation;
  graphql?: GraphqlOperation;
  withheld?: Withheld;
  /** The spec declares this header, which carries the receipt id unless the call fills it. In lower case. */
  idempotencyHeader?: string;
  /** By status, or `2XX`. */
  outputSchemas?: Record<string, JsonSchema>;
  response?: ResponseView;
  effect?: Effect;
  /** Charged to the budgets for each call that is sent. */
  priceMicroUsd?: number;
  /** Calls with no idempotency key are one call if this CEL expression gives them the same value. */
  dedupe?: { by: string; windowMs: number };
}

export type HttpTool = Tool & { operation: HttpOperation };

/** A running total that no call may take past `max`. */
export interface Limit {
  /** A glob over tool identities. The tools that it matches share the total. */
  tool: string;
  /** A CEL expression for a call's amount. Without one, calls are counted. */
  sum?: string;
  max: number;
  window: 'hour' | 'day' | 'month';
  /** `workspace`, `agent`, or a CEL expression. */
  per: string;
}

export interface Agent {
  name: string;
  groups: string[];
  /** Globs over tool identities. */
  tools: string[];
  /** Globs over model names. */
  models?: string[];
  visibleWhen?: string;
  /** Its list holds only the tools that find, describe and call the others. */
  discovery?: 'progressive';
  requestsPerMinute?: number;
  tokensPerMinute?: number;
  /** For a month, over all its keys. */
  budgetMicroUsd?: number;
  /** For a month, for each of its keys. */
  keyBudgetMicroUsd?: number;
  /** The person who answers for the agent, and so may not approve its calls. */
  owner?: string;
  /** Access tokens with one of these as their `sub` act as this agent. */
  subjects?: string[];
  /** Never stored: its template, where that sees the same tools, so that they are listed once for all. */
  seesAs?: Agent;
  /** Never stored, and only on a case's worker, which may do nothing that `opener` may not. */
  opener?: Agent;
  work?: Work;
}

/** Gives one agent to each person in any of `members`, which are groups at the issuer. */
export interface AgentTemplate extends Agent {
  members: string[];
}

/** Someone who can hold a personal token, and approve for their groups. */
export interface Person {
  name: string;
  groups: string[];
  /** Their Slack member id. */
  slack?: string;
  /** Who they are at the workspace's issuer. */
  accountId?: string;
}

export interface Policy {
  /** Its `@id`, or else its file and place in that file. */
  id: string;
  text: string;
}

/** A workspace folder, compiled. Stored in SQL and Redis. */
export interface CompiledWorkspace {
  format: 1;
  workspace: string;
  env: Env;
  connections: Connection[];
  tools: Tool[];
  agents: Agent[];
  policies: Policy[];
  providers?: Provider[];
  models?: ModelEntry[];
  /** For a month, over all its agents. */
  budgetMicroUsd?: number;
  /** The percentages of any budget at which a notice is sent. */
  budgetAlerts?: number[];
  limits?: Limit[];
  capabilities?: Capability[];
  people?: Person[];
  signIn?: SignIn;
  agentTemplates?: AgentTemplate[];
  notices?: Recipient[];
  cases?: CaseDefinition[];
  /** How long after a call is held its approval can be given and spent. */
  approvalLifetimeMs?: number;
}

/** One applied version of a workspace. It never changes, so anything derived from it may be kept. */
export interface Snapshot extends CompiledWorkspace {
  version: number;
}

/** Wraps `derive` so that it runs once for each snapshot, tool or agent, and is forgotten with it. */
export function oncePer<K extends object, V>(derive: (key: K) => V): (key: K) => V {
  const known = new WeakMap<K, V>();
  return (key) => {
    if (!known.has(key)) known.set(key, derive(key));
    return known.get(key) as V;
  };
}
