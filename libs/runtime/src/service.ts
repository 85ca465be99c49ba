import 'reflect-metadata';
import type { AddressInfo } from 'node:net';
import { Module, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyInstance } from 'fastify';
import { collectDefaultMetrics, Registry } from 'prom-client';
import type { z } from 'zod';
import { type Logger, REQUEST_BYTES_MAX } from '#libs/contracts';
import { redisAccessOf, RedisLink } from '#libs/redis';
import { StreamsServer, type Subscription } from '#libs/streams';
import { idsOf, openTracer, type Tracer } from '#libs/tracing';
import { acceptMany } from './acceptors.js';
import { drainerOf, type DrainHooks } from './drain.js';
import { createAdapter, ErrorFilter, type RequestHooks } from './http.js';
import { createLog } from './log.js';
import { showHealth, timeMessages } from './metrics.js';
import { type Checks, PROBES, ProbesController } from './probes.js';
import { warnOfRedis } from './redis-warnings.js';
import { joinRoster } from './roster.js';
import {
  commonSettings,
  type CommonSettings,
  type Environment,
  readSettings,
  type ServiceName,
} from './settings.js';
import { VERSION } from './version.js';

/** The token under which a service's controllers get its `deps`. */
export const DEPS = Symbol('deps');

export interface ServiceContext<Settings = unknown> {
  settings: CommonSettings & Settings;
  log: Logger;
  metrics: Registry;
  /** Absent unless a collector is named. */
  tracer?: Tracer;
  link: RedisLink;
  partitions: number[];
  /** Runs once the service has drained, last added first. */
  onStop: (cleanUp: () => unknown) => void;
}

interface ServiceParts extends RequestHooks, DrainHooks {
  controllers: Type[];
  deps: object;
  checks: Checks;
  subscriptions?: Subscription[];
  hooks?: (fastify: FastifyInstance) => void;
}

interface ServiceDefinition<Shape extends z.ZodRawShape> {
  name: ServiceName;
  defaultPort: number;
  settings: Shape;
  bodyLimit?: number;
  build(context: ServiceContext<z.infer<z.ZodObject<Shape>>>): ServiceParts | Promise<ServiceParts>;
}

export interface RunningService {
  url: string;
  /** Takes no new work, finishes what it can within the drain, and lets go of everything. */
  stop(): Promise<void>;
}

@Module({})
class ServiceModule {}

let processMetrics: Registry | undefined;

/** Starts a service from its environment, with health, readiness, metrics and logs. */
export async function startService<Shape extends z.ZodRawShape>(
  definition: ServiceDefinition<Shape>,
  env: Environment,
): Promise<RunningService> {
  const { name, defaultPort } = definition;
  const settings = readSettings(
    name,
    { ...commonSettings(defaultPort), ...definition.settings },
    env,
  ) as CommonSettings & z.infer<z.ZodObject<Shape>>;
  const log = createLog(name, settings.COUNTERFOIL_LOG_LEVEL);
  const tracer = await openTracer({ name, version: VERSION }, env, log);
  // Once a process: `up` runs six services in one.
  if (!processMetrics)
    collectDefaultMetrics({ register: (processMetrics = new Registry()), eventLoopMonitoringPrecision: 100 });
  const metrics = Registry.merge([processMetrics]);
  const link = new RedisLink({ ...redisAccessOf(settings), log });
  const partitions = Array.from({ length: settings.COUNTERFOIL_PARTITIONS }, (_, partition) => partition);
  const cleanUps: (() => unknown)[] = [() => tracer?.close(), () => link.close()];
  const stop = async (): Promise<void> => {
    for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
  };
  const context = {
    settings,
    log,
    metrics,
    tracer,
    link,
    partitions,
    onStop: (cleanUp: () => unknown) => void cleanUps.push(cleanUp),
  };
  try {
    await link.settled();
    context.onStop(warnOfRedis(link, log));
    const url = await serve(
      name,
      definition.bodyLimit ?? REQUEST_BYTES_MAX,
      await definition.build(context),
      context,
    );
    context.onStop(await joinRoster(link, name, partitions.length));
    log.info({ url }, 'started');
    return { url, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function serve(
  name: ServiceName,
  bodyLimit: number,
  parts: ServiceParts,
  context: ServiceContext,
): Promise<string> {
  const { settings, log, metrics, link } = context;
  const adapter = createAdapter(bodyLimit, parts);
  parts.hooks?.(adapter.getInstance());
  const checks: Checks = { redis: () => link.connected, ...parts.checks };
  // A copy, as a replica that is stopping is no cause for an alert.
  showHealth(metrics, name, { ...checks });
  const providers = [
    { provide: DEPS, useValue: parts.deps },
    { provide: PROBES, useValue: { checks, metrics } },
  ];
  const app = await NestFactory.create<NestFastifyApplication>(
    { module: ServiceModule, controllers: [ProbesController, ...parts.controllers], providers },
    adapter,
    // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- Nest declares its options as a class
    { logger: false, bodyParser: false, abortOnError: false },
  );
  app.useGlobalFilters(new ErrorFilter(log, parts.idsOf));
  if (parts.subscriptions)
    app.connectMicroservice({ strategy: streamsServer(name, parts.subscriptions, context) });
  const closeCopies = acceptMany(app.getHttpServer(), log);
  const close = (): Promise<unknown> => Promise.all([closeCopies(), app.close()]);
  const drain = drainerOf(app.getHttpServer());
  context.onStop(() => {
    checks.staying = () => false;
    const { COUNTERFOIL_STOP_DELAY_MS: delayMs, COUNTERFOIL_DRAIN_MS: drainMs } = settings;
    return drain({ ...parts, close, delayMs, drainMs });
  });
  await app.listen(settings.COUNTERFOIL_PORT, settings.COUNTERFOIL_HOST);
  await app.startAllMicroservices();
  const { address, family, port } = app.getHttpServer().address() as AddressInfo;
  return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
}

function streamsServer(
  group: ServiceName,
  subscriptions: Subscription[],
  { settings, log, metrics, link, partitions }: ServiceContext,
): StreamsServer {
  return new StreamsServer({
    link,
    group,
    partitions,
    subscriptions,
    log,
    leaseMs: settings.COUNTERFOIL_LEASE_MS,
    drainMs: settings.COUNTERFOIL_DRAIN_MS,
    onHandled:
      settings.COUNTERFOIL_LOG_LEVEL === 'debug'
        ? (stream, message) => log.debug({ stream, ...idsOf(message) }, 'a message was handled')
        : undefined,
    observe: timeMessages(metrics, subscriptions),
  });
}
