import { Refusal } from '#libs/contracts';

export type Attributes = Record<string, string | number | boolean | string[] | undefined>;

export interface SpanPlan {
  name: string;
  kind: 'server' | 'client' | 'consumer' | 'internal';
  /** A traceparent. Only a server's span may do without one, and begin a trace. */
  parent: string | undefined;
  attributes: Attributes;
  /** By `performance.now()`, if before now. */
  startedAt?: number;
}

export interface Span {
  /** For a message to carry. */
  readonly traceparent: string;
  /** `error.type` marks the span as failed. */
  set(attributes: Attributes): void;
  link(traceparent: string | undefined): void;
  end(attributes?: Attributes): void;
}

/** With tracing off there is none, so `tracer?.start(plan())` does not even make its plan. */
export interface Tracer {
  start(plan: SpanPlan): Span | undefined;
}

export interface OpenTracer extends Tracer {
  /** Sends what is left, and gives up on a collector that does not take it soon. */
  close(): Promise<void>;
}

export interface Collector {
  url: string;
  protocol: 'http/protobuf' | 'http/json';
}

/** Ends `span` with `work`. Of an error it keeps only the code: a message may quote anything. */
export function spanning<T>(
  span: Span | undefined,
  work: Promise<T>,
  describe?: (result: T) => Attributes,
): Promise<T> {
  if (span) {
    work.then(
      (result) => span.end(describe?.(result)),
      (error: unknown) => span.end({ 'error.type': error instanceof Refusal ? error.body.code : 'internal' }),
    );
  }
  return work;
}
