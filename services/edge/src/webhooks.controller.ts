import { Controller, Inject, Post, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { DEPS } from '#libs/runtime';
import { SIGNATURE_HEADERS } from '#libs/webhooks';
import type { EdgeDeps } from './gate.js';
import { type InboundRoute, passInbound } from './inbound.js';

export const VENDOR_WEBHOOKS: InboundRoute = {
  pattern: '/v1/webhooks/:workspace/:connection',
  headers: SIGNATURE_HEADERS,
  senderOf: ({ connections }, { connection }) =>
    connections.find(({ name, webhook }) => webhook && name === connection)?.name,
  messageOf: (request, { connection = '' }) => ({ ...request, kind: 'vendor_webhook', connection }),
};

@Controller()
export class WebhooksController {
  constructor(@Inject(DEPS) private readonly deps: EdgeDeps) {}

  // No content, because Twilio would read a body as instructions.
  @Post(VENDOR_WEBHOOKS.pattern)
  receive(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    return passInbound(this.deps, request, reply, 204);
  }
}
