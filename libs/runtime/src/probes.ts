import { Controller, Get, Inject, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { Registry } from 'prom-client';
import { within } from '#libs/async';

const CHECK_TIMEOUT_MS = 2000;

export const PROBES = Symbol('probes');

/** Each says whether one dependency is fit for use. Throwing means no. */
export type Checks = Record<string, () => boolean | Promise<boolean>>;

export function isProbe(route: string | undefined): boolean {
  return route === '/healthz' || route === '/readyz' || route === '/metrics';
}

export function resultsOf(checks: Checks): Promise<(readonly [name: string, passed: boolean])[]> {
  return Promise.all(
    Object.entries(checks).map(async ([name, check]) => {
      const passed = await within(
        CHECK_TIMEOUT_MS,
        Promise.resolve()
          .then(check)
          .catch(() => false),
      );
      return [name, passed === true] as const;
    }),
  );
}

@Controller()
export class ProbesController {
  constructor(@Inject(PROBES) private readonly probes: { checks: Checks; metrics: Registry }) {}

  @Get('healthz')
  health(): object {
    return { status: 'ok' };
  }

  @Get('readyz')
  async readiness(@Res() reply: FastifyReply): Promise<void> {
    const results = await resultsOf(this.probes.checks);
    const ready = results.every(([, passed]) => passed);
    await reply
      .code(ready ? 200 : 503)
      .send({ status: ready ? 'ready' : 'not_ready', checks: Object.fromEntries(results) });
  }

  @Get('metrics')
  async metrics(@Res() reply: FastifyReply): Promise<void> {
    await reply.type(this.probes.metrics.contentType).send(await this.probes.metrics.metrics());
  }
}
