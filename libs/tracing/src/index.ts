export * from './spans.js';
export { openTracer } from './open.js';
export { type Span, spanning, type Tracer } from './tracer.js';
export { idsOf, newTraceparent, traceIdOf, traceparentIn, traceparentOf } from './traceparent.js';
