import type { Logger } from '#libs/contracts';
import type { Collector, OpenTracer } from './tracer.js';

type Environment = Partial<Record<string, string>>;

/** Gives a tracer only if the `OTEL_*` variables name a collector, and loads the SDK only then. */
export async function openTracer(
  service: { name: string; version: string },
  env: Environment,
  log: Logger,
): Promise<OpenTracer | undefined> {
  const collector = collectorIn(env);
  if (typeof collector === 'object') return (await import('./otlp.js')).otlpTracer(service, collector, log);
  // Not fatal, as a platform may set these for every program that it runs.
  if (collector !== undefined) log.warn({ cause: collector }, 'no traces will be sent');
  return undefined;
}

/** Where spans go, or why they cannot. The fault repeats no value, which may hold a secret. */
export function collectorIn(env: Environment): Collector | string | undefined {
  const read = (name: string): string | undefined => env[name]?.trim() || undefined;
  const nameOf = (setting: string): string =>
    `OTEL_EXPORTER_OTLP_${read(`OTEL_EXPORTER_OTLP_TRACES_${setting}`) ? 'TRACES_' : ''}${setting}`;

  const endpoint = read(nameOf('ENDPOINT'));
  const exporters = (read('OTEL_TRACES_EXPORTER') ?? 'otlp').toLowerCase().split(/\s*,\s*/);
  if (!endpoint || read('OTEL_SDK_DISABLED')?.toLowerCase() === 'true' || exporters.includes('none'))
    return undefined;
  if (!exporters.includes('otlp')) return 'OTEL_TRACES_EXPORTER must be otlp or none';
  if (!/^https?:\/\//i.test(endpoint) || !URL.canParse(endpoint))
    return `${nameOf('ENDPOINT')} must be an http:// or https:// URL`;
  const protocol = read(nameOf('PROTOCOL'))?.toLowerCase() ?? 'http/protobuf';
  if (protocol !== 'http/protobuf' && protocol !== 'http/json')
    return `${nameOf('PROTOCOL')} must be http/protobuf or http/json`;

  const url = new URL(endpoint);
  if (!read('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT')) url.pathname = url.pathname.replace(/\/?$/, '/v1/traces');
  return { url: url.href, protocol };
}
