import { Controller, Get, Header, Inject, Post, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { METADATA_PATH, metadataOf, originAskedFor } from '#libs/auth';
import { caseMarkOf, type IssuedKey, Refusal } from '#libs/contracts';
import { issueKeyFor } from '#libs/intake';
import { DEPS } from '#libs/runtime';
import { type EdgeDeps, visitOf } from './gate.js';
import { offersAccessToken, signInAt } from './sign-in.js';

const RESOURCE_PATH = /^((?:\/workspaces\/([a-z0-9_-]{1,64}))?(?:\/mcp)?)\/?(?:$|\?)/;

@Controller()
export class SignInController {
  constructor(@Inject(DEPS) private readonly deps: EdgeDeps) {}

  @Get([METADATA_PATH, `${METADATA_PATH}/*`])
  @Header('cache-control', 'no-store')
  metadata(@Req() request: FastifyRequest): object {
    const [, path, workspace] = RESOURCE_PATH.exec(request.url.slice(METADATA_PATH.length)) ?? [];
    const signIn = path !== undefined && signInAt(this.deps, workspace);
    if (!signIn) throw new Refusal('not_found', 'No workspace at this address takes access tokens.');
    return metadataOf(originAskedFor(request.headers) + path, signIn, signIn.audience);
  }

  @Get('v1/me')
  me(@Req() request: FastifyRequest): object {
    const { workspace, agent, id: keyId, signedIn, expiresAt, work } = visitOf(request).key;
    const expiry = expiresAt === undefined ? undefined : new Date(expiresAt).toJSON();
    return { workspace, agent, keyId, signedIn, expiresAt: expiry, ...caseMarkOf({ work }) };
  }

  @Post('v1/keys')
  @Header('cache-control', 'no-store')
  issueKey(@Req() request: FastifyRequest): Promise<IssuedKey> {
    // A key that could get the next one would never expire.
    if (!offersAccessToken(request))
      throw new Refusal('forbidden', 'A key cannot get another key. Run "counterfoil login".');
    return issueKeyFor(this.deps, visitOf(request).key);
  }
}
