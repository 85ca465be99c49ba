import { Controller, Inject, Post, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { SLACK_HEADERS } from '#libs/notices';
import { DEPS } from '#libs/runtime';
import type { EdgeDeps } from './gate.js';
import { type InboundRoute, passInbound } from './inbound.js';

export const SLACK_CALLBACKS: InboundRoute = {
  pattern: '/v1/slack/:workspace',
  headers: SLACK_HEADERS,
  senderOf: ({ notices }) => notices?.find(({ target }) => target === 'slack')?.target,
  messageOf: (request) => ({ ...request, kind: 'slack_callback' }),
};

@Controller()
export class SlackController {
  constructor(@Inject(DEPS) private readonly deps: EdgeDeps) {}

  // Slack shows the user an error for any status but 200.
  @Post(SLACK_CALLBACKS.pattern)
  receive(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    return passInbound(this.deps, request, reply, 200);
  }
}
