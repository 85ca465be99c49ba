import { Controller, Delete, Get, HttpCode, Inject, Param, Post, Query, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { bearerOf, originAskedFor } from '#libs/auth';
import { CONSOLE_PATH, ConsolePage, Name } from '#libs/contracts';
import { bodyTextOf, DEPS } from '#libs/runtime';
import { browserOriginOf, type Opened, type Session, SIGN_IN_MS } from '#libs/sessions';
import {
  type ControlDeps,
  noSession,
  SESSION_ROUTE,
  sessionKeysOf,
  SIGN_IN_ROUTE,
  WORKSPACE_ROUTE,
} from './gate.js';
import { bodyOf, checked } from './input.js';
import type { SessionDeps } from './sessions.js';

export const WaysQuery = z.strictObject({ workspace: Name.optional() });
export const SignInBody = z.strictObject({ workspace: Name, next: ConsolePage.optional() });
export const SessionBody = z.union(
  [
    z.strictObject({ link: z.string() }),
    z.strictObject({ personalToken: z.string().trim() }),
    z.strictObject({ callback: z.string() }),
  ],
  'give one of "link", "personalToken" and "callback"',
);
export const LinkBody = z.strictObject({
  person: Name.optional(),
  role: z.enum(['admin', 'auditor']).optional(),
  next: ConsolePage.optional(),
});

@Controller()
export class SessionController {
  constructor(@Inject(DEPS) private readonly deps: ControlDeps & SessionDeps) {}

  @Get(SIGN_IN_ROUTE)
  async ways(@Query() query: unknown): Promise<object> {
    const workspace =
      checked(WaysQuery, query).workspace ?? this.deps.defaultWorkspace ?? (await this.onlyWorkspace());
    return { workspace, issuer: workspace && (await this.deps.issuerSignIn.termsOf(workspace))?.issuer };
  }

  @Post(SIGN_IN_ROUTE)
  @HttpCode(200)
  async begin(
    @Req() request: FastifyRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<object> {
    const origin = browserOriginOf(request.headers);
    const { workspace, next } = bodyOf(SignInBody, request);
    const { url, pending } = await this.deps.issuerSignIn.begin(workspace, origin, next);
    void reply.header('set-cookie', this.deps.cookies.write('sign-in', origin, pending, SIGN_IN_MS));
    return { url };
  }

  @Post(SESSION_ROUTE)
  async open(
    @Req() request: FastifyRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<object> {
    const { cookies } = this.deps;
    const origin = browserOriginOf(request.headers);
    const { session, keys, next } = await this.opened(request, origin);
    void reply.header('set-cookie', [
      cookies.write('session', origin, keys.cookie, session.expiresAt - Date.now()),
      cookies.write('sign-in', origin, '', 0),
    ]);
    return { ...viewOf(session), csrfToken: keys.csrfToken, next };
  }

  @Get(SESSION_ROUTE)
  async show(@Req() request: FastifyRequest): Promise<object> {
    const keys = sessionKeysOf(request, this.deps.cookies);
    const session = keys && (await this.deps.sessions.find(keys));
    if (!session) throw noSession();
    return viewOf(session);
  }

  @Delete(SESSION_ROUTE)
  @HttpCode(204)
  async end(@Req() request: FastifyRequest, @Res({ passthrough: true }) reply: FastifyReply): Promise<void> {
    const { cookies, sessions } = this.deps;
    const keys = sessionKeysOf(request, cookies);
    if (!keys) throw noSession();
    await sessions.end(keys);
    void reply.header('set-cookie', cookies.write('session', request.headers.origin, '', 0));
  }

  @Post(`${WORKSPACE_ROUTE}/console-links`)
  async createLink(@Param('ws') ws: string, @Req() request: FastifyRequest): Promise<object> {
    const { admin, sessions, consoleUrl = originAskedFor(request.headers) } = this.deps;
    const terms = bodyTextOf(request).trim() === '' ? {} : bodyOf(LinkBody, request);
    const adminToken = bearerOf(request.headers.authorization) ?? '';
    const { token, expiresAt } = await sessions.createLink(await admin.workspace(ws), terms, adminToken);
    // A browser sends a fragment to nobody: not to a proxy's log, nor in a Referer.
    const url = `${consoleUrl}${CONSOLE_PATH}/sign-in#link=${token}`;
    return { url, expiresAt: new Date(expiresAt).toISOString() };
  }

  private opened(request: FastifyRequest, origin: string): Promise<Opened> {
    const { sessions, issuerSignIn, cookies } = this.deps;
    const given = bodyOf(SessionBody, request);
    if ('link' in given) return sessions.openByLink(given.link);
    if ('personalToken' in given) return sessions.openByPersonalToken(given.personalToken);
    return issuerSignIn.finish(cookies.read('sign-in', request.headers), origin, given.callback);
  }

  // A stranger learns the name of a workspace only if it is the one that everybody signs in to.
  private async onlyWorkspace(): Promise<string | undefined> {
    const [only, ...others] = await this.deps.tables.workspaces.all();
    const isOffered = only && others.length === 0 && (await this.deps.issuerSignIn.termsOf(only.workspace));
    return isOffered ? only.workspace : undefined;
  }
}

function viewOf({ workspace, via, person, roles, signedIn, expiresAt }: Session): object {
  const { name, groups } = person;
  return { workspace, via, name, roles, groups, signedIn, expiresAt: new Date(expiresAt).toISOString() };
}
