import { z } from 'zod';
import type { DriftView, GrantView, LoginTerms } from '#libs/admin';
import {
  Authorization,
  ConnectionView,
  type Disconnected,
  GrantOwner,
  Listing,
  RevocationStep,
  ToolChange,
  ToolDetail,
  ToolPage,
  TriedCall,
} from '#libs/contracts';
import { ToolsQuery, TryBody } from '#libs/overview';
import { Terms } from '../introspection.controller.js';
import { named, type Operations, shapeOf, text, texts, time } from './operation.js';

const Connection = named('Connection', ConnectionView);
const Drift = named(
  'Drift',
  shapeOf<DriftView>({
    connection: text,
    state: z.enum(['unlocked', 'unchecked', 'unchanged', 'drifted', 'failed']),
    checkedAt: time.optional(),
    fault: text.optional(),
    changes: z.array(ToolChange),
  }),
);
const Login = shapeOf<GrantView>({
  ...GrantOwner.shape,
  state: z.enum(['live', 'refreshing', 'interrupted', 'dead']),
  cause: text.optional(),
  keyId: text.optional(),
  updatedAt: time,
});
const WhoseLogin = GrantOwner.pick({ agent: true });

export const CONNECTIONS: Operations = {
  'GET /connections': {
    id: 'listConnections',
    summary: 'List the connections, with their health',
    answer: z.object({ connections: z.array(Connection) }),
  },
  'GET /connections/{connection}': { id: 'getConnection', summary: 'Read a connection', answer: Connection },
  'GET /tools': { id: 'listTools', summary: 'Search the tools', query: ToolsQuery, answer: ToolPage },
  'GET /tools/{tool}': {
    id: 'getTool',
    summary: 'Read a tool, with its input schema',
    answer: named('Tool', ToolDetail),
  },
  'POST /explain': {
    id: 'explainCall',
    summary: 'Ask what policy would make of a call. Nothing is sent or recorded',
    body: TryBody,
    answer: named('Explanation', TriedCall),
  },
  'POST /connections/{connection}/introspect': {
    id: 'introspect',
    summary: 'Ask a third party for its tools',
    query: Terms,
    answer: Listing,
  },
  'GET /drift': {
    id: 'listDrift',
    summary: 'List how connections differ from their lock files',
    answer: z.object({ connections: z.array(Drift) }),
  },
  'GET /drift/{connection}': { id: 'getDrift', summary: 'Read the last check for drift', answer: Drift },
  'POST /drift/{connection}': { id: 'checkDrift', summary: 'Check for drift now', answer: Drift },
  'POST /connections/{connection}/disconnect': {
    id: 'disconnect',
    summary: 'Stop a connection, at the gateway and at its broker',
    answer: shapeOf<Disconnected>({
      connection: text,
      ok: z.boolean(),
      gateway: RevocationStep,
      broker: RevocationStep,
    }),
  },
  'POST /connections/{connection}/reconnect': {
    id: 'reconnect',
    summary: 'Let a stopped connection take calls again',
    answer: z.object({ connection: text, changed: z.boolean() }),
  },
  'GET /logins': {
    id: 'listLogins',
    summary: 'List the logins to vendors',
    answer: z.object({ logins: z.array(named('Login', Login)) }),
  },
  'GET /connections/{connection}/login': {
    id: 'getLoginTerms',
    summary: 'Read what a login to the vendor needs',
    query: WhoseLogin,
    answer: shapeOf<LoginTerms>({
      authorizationUrl: text,
      clientId: text,
      scopes: texts,
      params: z.record(text, text),
      redirectUri: text.optional(),
      issuer: text.optional(),
    }),
  },
  'POST /connections/{connection}/login': {
    id: 'logIn',
    summary: "Redeem the vendor's authorization code",
    query: WhoseLogin,
    body: Authorization.strict(),
    status: 201,
    answer: GrantOwner.extend({ endsAt: time.optional() }),
  },
  'DELETE /connections/{connection}/login': { id: 'logOut', summary: 'Forget a login', query: WhoseLogin },
};
