import { z } from 'zod';
import { Env } from './keys.js';
import { Outcome, Verification } from './receipt.js';
import { SignedIn } from './sign-in.js';
import { Tier, Trust } from './trust.js';

// What the admin API says of a workspace as it runs. Nothing here is stored.

const names = z.array(z.string());
const time = z.iso.datetime();
const paged = { total: z.int(), nextOffset: z.int().optional() };

export const GatewayView = z.object({
  /** Where agents reach edge. Absent where edge does not know. */
  url: z.string().optional(),
  env: Env,
  snapshotVersion: z.int(),
});
export type GatewayView = z.infer<typeof GatewayView>;

export const RecentCall = z.object({
  receiptId: z.string(),
  tool: z.string(),
  at: time,
  outcome: Outcome,
  verification: Verification,
  statement: z.string().optional(),
  checkUntil: z.string().optional(),
  errorCode: z.string().optional(),
  vendorStatus: z.int().optional(),
  /** It tells against the connection. A vendor's refusal of one request, such as a 404, does not. */
  fault: z.boolean(),
});
export type RecentCall = z.infer<typeof RecentCall>;

export const ConnectionHealth = z.object({
  state: z.enum(['healthy', 'idle', 'degraded', 'failing', 'incomplete', 'disconnected']),
  /** The latest calls that policy allowed, newest first. */
  recent: z.array(RecentCall),
  /** The latest of them was turned back by the breaker, within the time for which one stays open. */
  breakerOpen: z.boolean(),
  missingSecrets: names,
  missingLogins: z.array(
    z.object({ agent: z.string().optional(), state: z.enum(['none', 'dead', 'interrupted']) }),
  ),
  /** Absent where the tools do not come from a lock file. */
  drift: z
    .object({
      state: z.enum(['unlocked', 'unchecked', 'unchanged', 'drifted', 'failed']),
      checkedAt: time.optional(),
      changes: z.int(),
    })
    .optional(),
});
export type ConnectionHealth = z.infer<typeof ConnectionHealth>;

export const ConnectionView = z.object({
  name: z.string(),
  target: z.enum(['open_api', 'worker', 'mcp_remote', 'catalog_remote']),
  tier: Tier,
  ceiling: Trust,
  mayVerify: z.boolean(),
  mayContradict: z.boolean(),
  risk: z.literal('high').optional(),
  /** Without the path, which may hold a token. */
  origin: z.string(),
  auth: z.string().optional(),
  broker: z.string().optional(),
  webhook: z.string().optional(),
  tools: z.int(),
  health: ConnectionHealth,
});
export type ConnectionView = z.infer<typeof ConnectionView>;

export const ToolView = z.object({
  id: z.string(),
  listedName: z.string(),
  connection: z.string(),
  description: z.string(),
  method: z.string().optional(),
  path: z.string().optional(),
  readOnly: z.boolean(),
  destructive: z.boolean(),
  /** It says how evidence of its effect is sought. */
  hasEffect: z.boolean(),
  priceMicroUsd: z.int().optional(),
});
export type ToolView = z.infer<typeof ToolView>;

export const ToolPage = z.object({ tools: z.array(ToolView), ...paged });
export type ToolPage = z.infer<typeof ToolPage>;

export const ToolDetail = ToolView.extend({ inputSchema: z.record(z.string(), z.unknown()) });
export type ToolDetail = z.infer<typeof ToolDetail>;

const AgentTerms = z.object({
  name: z.string(),
  groups: names,
  tools: names,
  models: names,
  budgetMicroUsd: z.int().optional(),
  keyBudgetMicroUsd: z.int().optional(),
  requestsPerMinute: z.int().optional(),
  tokensPerMinute: z.int().optional(),
});

export const AgentView = AgentTerms.extend({
  owner: z.string().optional(),
  /** For a person's agent: what it is made from and, once they have logged in for a key, who they are. */
  template: z.string().optional(),
  person: z.string().optional(),
  liveKeys: z.int(),
  spentMicroUsd: z.int(),
  reservedMicroUsd: z.int(),
});
export type AgentView = z.infer<typeof AgentView>;

export const AgentPage = z.object({
  agents: z.array(AgentView),
  templates: z.array(AgentTerms.extend({ members: names })),
  ...paged,
});
export type AgentPage = z.infer<typeof AgentPage>;

export const KeyView = z.object({
  id: z.string(),
  agent: z.string(),
  env: Env,
  /** `dormant` would work again if the workspace took back its agent, its `env` or its sign-in. */
  state: z.enum(['live', 'dormant', 'expired', 'revoked']),
  createdAt: time,
  revokedAt: time.nullable(),
  expiresAt: time.optional(),
  signedIn: SignedIn.optional(),
});
export type KeyView = z.infer<typeof KeyView>;

export const KeyPage = z.object({ keys: z.array(KeyView), ...paged });
export type KeyPage = z.infer<typeof KeyPage>;

const charged = { calls: z.int(), microUsd: z.int() };
const used = { kind: z.string(), name: z.string() };

export const SpendReport = z.object({
  month: z.string(),
  agent: z.string().optional(),
  /** The workspace's or the agent's, as it stands now. */
  budgetMicroUsd: z.int().optional(),
  ...charged,
  /** Calls whose charge is an estimate or the whole reservation. */
  partials: z.int(),
  /** Each day with a charge. `parts` has the share of each of the first few `items`. */
  days: z.array(z.object({ day: z.iso.date(), microUsd: z.int(), parts: z.array(z.int()) })),
  /** These two are dearest first, and may be cut short of their counts. */
  agents: z.array(z.object({ name: z.string(), budgetMicroUsd: z.int().optional(), ...charged })),
  items: z.array(z.object({ ...used, ...charged, inputTokens: z.int(), outputTokens: z.int() })),
  agentCount: z.int(),
  itemCount: z.int(),
});
export type SpendReport = z.infer<typeof SpendReport>;

export const TriedCall = z.object({
  /** Nothing was sent, reserved, counted or recorded. */
  dryRun: z.literal(true),
  snapshotVersion: z.int(),
  decision: z.enum(['allow', 'hold', 'deny', 'hidden', 'invalid']),
  /** The deciding ones. */
  policies: names,
  approvers: names,
  reason: z.string().optional(),
  /** Absent where the call is stopped before policy. */
  inScope: z
    .array(
      z.object({
        id: z.string(),
        effect: z.enum(['permit', 'forbid']),
        result: z.enum(['matched', 'not_matched', 'failed']),
        approvers: z.string().optional(),
        reason: z.string().optional(),
        detail: z.string().optional(),
        text: z.string().optional(),
      }),
    )
    .optional(),
  limits: z.array(
    z.object({
      tool: z.string(),
      sum: z.string().optional(),
      max: z.number(),
      window: z.enum(['hour', 'day', 'month']),
      per: z.string(),
      adds: z.string(),
      neverFits: z.boolean(),
    }),
  ),
  dedupeBy: z.string().optional(),
});
export type TriedCall = z.infer<typeof TriedCall>;
