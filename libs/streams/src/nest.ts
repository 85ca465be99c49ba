import { applyDecorators, Catch, Controller, type RpcExceptionFilter, UseFilters } from '@nestjs/common';
import { BaseRpcContext, EventPattern } from '@nestjs/microservices';
import { type Observable, throwError } from 'rxjs';
import type { Delivery } from './consumer.js';

/** What `@Ctx()` gives a handler. */
export class StreamContext extends BaseRpcContext<[]> implements Delivery {
  constructor(
    readonly partition: number,
    readonly signal: AbortSignal,
    readonly traceparent: string | undefined,
  ) {
    super([]);
  }
}

// Nest would flatten the error, and the transport must tell an outage from a fault.
@Catch()
class KeepError implements RpcExceptionFilter {
  catch(error: unknown): Observable<never> {
    return throwError(() => error);
  }
}

/** `EventPattern`, without its overload for typed topics, which refuses a handler that takes a context. */
export const OnStream: (stream: string) => MethodDecorator = EventPattern;

/** Marks a controller whose `@OnStream` and `@MessagePattern` handlers are named after streams. */
export function StreamController(): ClassDecorator {
  return applyDecorators(Controller(), UseFilters(KeepError));
}
