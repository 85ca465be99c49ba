import { z } from 'zod';
import type { TokenView } from '#libs/admin';
import { idSchema, SignedIn } from '#libs/contracts';
import { LinkBody, SessionBody, SignInBody, WaysQuery } from '../session.controller.js';
import { named, type Operations, shapeOf, text, texts, time } from './operation.js';

named('SignedIn', SignedIn);

const Token = named(
  'PersonalToken',
  shapeOf<TokenView>({ id: idSchema('tok'), createdAt: time, revokedAt: time.optional() }),
);
const Person = z.object({
  name: text,
  groups: texts,
  slack: text.optional(),
  accountId: text.optional(),
  tokens: z.array(Token),
});
const Caller = z.object({
  name: text.optional(),
  roles: z.array(z.enum(['admin', 'approver', 'auditor'])),
  groups: texts,
  signedIn: SignedIn.optional(),
});
const Session = Caller.extend({
  workspace: text,
  via: z.enum(['oidc', 'link', 'personal_token']),
  name: text,
  expiresAt: time,
});

export const ACCESS: Operations = {
  'GET //admin/v1/openapi.json': {
    id: 'getDocument',
    summary: 'Read this document',
    answer: z.looseObject({ openapi: text }),
  },
  'GET //.well-known/oauth-protected-resource/admin/v1/workspaces/{ws}': {
    id: 'getResourceMetadata',
    summary: "Find the issuer whose access tokens a workspace's admin API takes (RFC 9728)",
    answer: z.looseObject({ resource: text, authorization_servers: texts }),
  },
  'GET //admin/v1/sign-in': {
    id: 'getSignIn',
    summary: 'Find out whether people sign in to the console at an issuer',
    query: WaysQuery,
    answer: z.object({ workspace: text.optional(), issuer: text.optional() }),
  },
  'POST //admin/v1/sign-in': {
    id: 'beginSignIn',
    summary: "Begin a sign-in, and get the issuer's page. For the console's own pages",
    body: SignInBody,
    answer: z.object({ url: text }),
  },
  'POST //admin/v1/session': {
    id: 'openSession',
    summary: "Open a session. For the console's own pages",
    body: SessionBody,
    status: 201,
    answer: Session.extend({ csrfToken: text, next: text }),
  },
  'GET //admin/v1/session': {
    id: 'getSession',
    summary: 'Read the session',
    answer: named('Session', Session),
  },
  'DELETE //admin/v1/session': { id: 'endSession', summary: 'Sign out' },
  'POST /console-links': {
    id: 'createConsoleLink',
    summary: 'Make a link that signs in to the console, once',
    body: LinkBody,
    status: 201,
    answer: z.object({ url: text, expiresAt: time }),
  },
  'GET /me': {
    id: 'getCaller',
    summary: "Read the caller's name and roles",
    answer: named('Caller', Caller),
  },
  'GET /people': {
    id: 'listPeople',
    summary: 'List the people, with their tokens',
    answer: z.object({ people: z.array(Person) }),
  },
  'POST /people/{name}/tokens': {
    id: 'createPersonalToken',
    summary: 'Make a personal token, which is shown only here',
    status: 201,
    answer: z.object({ id: idSchema('tok'), token: text, person: text }),
  },
  'GET /people/{name}/tokens': {
    id: 'listPersonalTokens',
    summary: "List a person's tokens",
    answer: z.object({ tokens: z.array(Token) }),
  },
  'DELETE /people/{name}/tokens/{id}': { id: 'revokePersonalToken', summary: 'Revoke a personal token' },
};
