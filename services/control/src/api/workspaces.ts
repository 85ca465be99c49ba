import { z } from 'zod';
import type { Applied, Leftovers, Plan, Rewrapped, SecretView } from '#libs/admin';
import {
  AgentPage,
  AgentView,
  Env,
  GatewayView,
  GrantOwner,
  IssuedKey,
  KeyPage,
  KeyView,
  type Problem,
} from '#libs/contracts';
import { AgentsQuery, KeysQuery } from '#libs/overview';
import type { WorkspaceRow } from '#libs/sql';
import { ApplyBody, KeyBody, PlanBody, SecretBody } from '../workspaces.controller.js';
import { named, type Operations, shapeOf, text, texts, time, whole } from './operation.js';

const Warning = shapeOf<Problem>({
  file: text,
  line: whole.optional(),
  column: whole.optional(),
  message: text,
});
const compiled = {
  workspace: text,
  changed: z.boolean(),
  agents: texts,
  secrets: texts,
  missingSecrets: texts,
  secretPatterns: texts,
  warnings: z.array(named('Problem', Warning)),
};
const version = { version: whole, revision: text.optional() };
const leftovers = shapeOf<Leftovers>({ keys: z.array(z.object({ id: text, agent: text })), secrets: texts });
const Workspace = shapeOf<WorkspaceRow>({
  workspace: text,
  partition: whole,
  env: Env,
  snapshotVersion: whole,
});

export const WORKSPACES: Operations = {
  'GET //admin/v1/workspaces': {
    id: 'listWorkspaces',
    summary: 'List the workspaces',
    answer: z.object({ workspaces: z.array(Workspace) }),
  },
  PUT: {
    id: 'apply',
    summary: "Apply a workspace's files. A refusal lists their mistakes in `error.problems`",
    body: ApplyBody,
    answer: shapeOf<Applied>({ ...compiled, ...version, tools: whole, missingLogins: z.array(GrantOwner) }),
  },
  'POST /plan': {
    id: 'plan',
    summary: 'Find what an apply would change',
    body: PlanBody,
    answer: shapeOf<Plan>({
      ...compiled,
      running: z.object(version).optional(),
      differences: z.array(
        z.object({ name: text, kind: z.enum(['added', 'removed', 'changed']), diff: text }),
      ),
      leftovers,
    }),
  },
  'POST /prune': {
    id: 'prune',
    summary: 'Remove the keys and secrets that the workspace no longer names',
    answer: leftovers,
  },
  'GET /gateway': {
    id: 'getGateway',
    summary: "Read edge's address and the running version",
    answer: GatewayView,
  },
  'GET /versions/{version}': {
    id: 'getVersion',
    summary: 'Read who applied a version, and when',
    answer: z.object({ ...version, digest: text, by: text, at: time }),
  },
  'GET /versions/{version}/policies': {
    id: 'listPolicies',
    summary: "List a version's policies",
    answer: z.object({ policies: z.array(z.object({ id: text, text })) }),
  },
};

named('Key', KeyView);

export const AGENTS: Operations = {
  'GET /agents': { id: 'listAgents', summary: 'Search the agents', query: AgentsQuery, answer: AgentPage },
  'GET /agents/{agent}': { id: 'getAgent', summary: 'Read an agent', answer: named('Agent', AgentView) },
  'POST /keys': {
    id: 'createKey',
    summary: 'Make a virtual key, which is shown only here',
    body: KeyBody,
    status: 201,
    answer: IssuedKey,
  },
  'GET /keys': { id: 'listKeys', summary: 'Search the keys', query: KeysQuery, answer: KeyPage },
  'DELETE /keys/{id}': { id: 'revokeKey', summary: 'Revoke a key' },
};

const Secret = shapeOf<SecretView>({ name: text, last4: text, updatedAt: time, keyId: text.optional() });

export const SECRETS: Operations = {
  'GET /secrets': {
    id: 'listSecrets',
    summary: 'List the secrets, without their values',
    answer: z.object({ secrets: z.array(Secret) }),
  },
  'PUT /secrets/{name}': { id: 'setSecret', summary: 'Seal a secret', body: SecretBody },
  'DELETE /secrets/{name}': { id: 'deleteSecret', summary: 'Delete a secret' },
  'POST /vault/rewrap': {
    id: 'rewrap',
    summary: 'Seal every secret and login anew, for the current vault key',
    answer: shapeOf<Rewrapped>({
      workspace: text,
      keyId: text,
      secrets: whole,
      grants: whole,
      left: z.array(z.object({ name: text, cause: text })),
    }),
  },
};
