import { randomUUID } from 'node:crypto';
import * as api from '@opentelemetry/api';
import { ExportResultCode, parseTraceParent } from '@opentelemetry/core';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from '@opentelemetry/sdk-trace-base';
import { within } from '#libs/async';
import { type Logger, messageOf } from '#libs/contracts';
import type { Attributes, Collector, OpenTracer, Span } from './tracer.js';

const LAST_EXPORT_MS = 2000;
const KINDS = {
  server: api.SpanKind.SERVER,
  client: api.SpanKind.CLIENT,
  consumer: api.SpanKind.CONSUMER,
  internal: api.SpanKind.INTERNAL,
};

/** Registers nothing globally, since `up` runs six services in one process. The SDK reads the other variables. */
export function otlpTracer(
  service: { name: string; version: string },
  { url, protocol }: Collector,
  log: Logger,
): OpenTracer {
  const exporter = new (protocol === 'http/json' ? JsonExporter : ProtobufExporter)({ url });
  const own = resourceFromAttributes({
    'service.name': `counterfoil-${service.name}`,
    'service.version': service.version,
    'service.instance.id': randomUUID(),
    'counterfoil.service': service.name,
  });
  const provider = new BasicTracerProvider({
    resource: defaultResource()
      .merge(own)
      .merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: [new BatchSpanProcessor(reporting(exporter, log))],
  });
  const tracer = provider.getTracer('counterfoil', service.version);
  return {
    start({ name, kind, parent, attributes, startedAt }) {
      const from = contextOf(parent);
      if (!from && kind !== 'server') return undefined;
      // The process's own origin drifts from the wall clock.
      const startTime = startedAt === undefined ? wallClock() : wallClock() - (performance.now() - startedAt);
      const context = from ? api.trace.setSpanContext(api.ROOT_CONTEXT, from) : api.ROOT_CONTEXT;
      return new OtlpSpan(tracer.startSpan(name, { kind: KINDS[kind], attributes, startTime }, context));
    },
    async close() {
      // `reporting` has told of any failure.
      await within(LAST_EXPORT_MS, provider.shutdown()).catch(() => undefined);
    },
  };
}

let origin = performance.timeOrigin;

/** Milliseconds since the epoch with their fraction, which `Date.now()` lacks: most spans are shorter than one. */
function wallClock(): number {
  const now = performance.now();
  const drift = Date.now() + 0.5 - (origin + now);
  if (Math.abs(drift) > 2) origin += drift;
  return origin + now;
}

class OtlpSpan implements Span {
  constructor(private readonly span: api.Span) {}

  get traceparent(): string {
    const { traceId, spanId, traceFlags } = this.span.spanContext();
    return `00-${traceId}-${spanId}-0${traceFlags & 1}`;
  }

  set(attributes: Attributes): void {
    this.span.setAttributes(attributes);
    if (attributes['error.type'] !== undefined) this.span.setStatus({ code: api.SpanStatusCode.ERROR });
  }

  link(traceparent: string | undefined): void {
    const context = contextOf(traceparent);
    if (context) this.span.addLink({ context });
  }

  end(attributes?: Attributes): void {
    if (attributes) this.set(attributes);
    this.span.end(wallClock());
  }
}

function contextOf(traceparent: string | undefined): api.SpanContext | undefined {
  const context = traceparent && parseTraceParent(traceparent);
  return context ? { ...context, isRemote: true } : undefined;
}

/** Logs the start and the end of an outage, and not each batch that is lost to it. */
function reporting(exporter: SpanExporter, log: Logger): SpanExporter {
  let spansLost = 0;
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        const isLost = result.code !== ExportResultCode.SUCCESS;
        if (isLost && spansLost === 0)
          log.warn({ cause: messageOf(result.error) }, 'the collector does not take spans');
        if (!isLost && spansLost > 0) log.info({ spansLost }, 'the collector takes spans again');
        spansLost = isLost ? spansLost + spans.length : 0;
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}
