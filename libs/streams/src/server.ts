import assert from 'node:assert/strict';
import { type CustomTransportStrategy, Server } from '@nestjs/microservices';
import { isObservable, lastValueFrom } from 'rxjs';
import { z } from 'zod';
import { type Logger, newId, oncePer, type StreamName } from '#libs/contracts';
import type { RedisLink } from '#libs/redis';
import { idsOf } from '#libs/tracing';
import { Consumer, type Delivery } from './consumer.js';
import type { StreamEntry } from './entry.js';
import { Group } from './group.js';
import { StreamContext } from './nest.js';
import { sendReply } from './replies.js';

const ATTEMPTS_MAX = 5;

const compiled = oncePer((schema: z.ZodType<Traced>) => z.compile(schema));

interface Traced {
  traceparent?: string;
}

export interface Subscription<M extends Traced = Traced> {
  stream: StreamName;
  schema: z.ZodType<M>;
  /** Messages in hand at once, in each partition. */
  concurrency: number;
  /** Retry a failing message for ever, rather than dead-letter it. */
  neverGiveUp?: boolean;
  /** Runs before a message that keeps failing is dead-lettered. */
  giveUp?(message: M, delivery: Delivery): Promise<void>;
}

/** Ties `giveUp` to the schema's type. */
export function subscription<M extends Traced>(value: Subscription<M>): Subscription {
  return value;
}

export interface StreamsServerOptions {
  link: RedisLink;
  group: string;
  partitions: number[];
  subscriptions: Subscription[];
  leaseMs: number;
  drainMs: number;
  log: Logger;
  observe?: (stream: StreamName, result: 'handled' | 'failed' | 'dead', seconds: number) => void;
  onHandled?: (stream: StreamName, message: object) => void;
}

/** A Nest transport over Redis Streams consumer groups. A message is acknowledged when its handler resolves. */
export class StreamsServer extends Server implements CustomTransportStrategy {
  override readonly propagatesEventHandlerErrors = true;
  private consumers: Consumer[] = [];

  constructor(private readonly options: StreamsServerOptions) {
    super();
  }

  async listen(callback: () => void): Promise<void> {
    const { partitions, subscriptions } = this.options;
    this.consumers = partitions.flatMap((partition) =>
      subscriptions.map((each) => this.consumerOf(each, partition)),
    );
    await Promise.all(this.consumers.map((consumer) => consumer.start()));
    callback();
  }

  async close(): Promise<void> {
    await Promise.all(this.consumers.splice(0).map((consumer) => consumer.stop(this.options.drainMs)));
  }

  on(): never {
    throw new Error('the streams transport emits no events');
  }

  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- Nest's signature
  unwrap<T>(): T {
    return this.options.link as T;
  }

  private consumerOf(subscribed: Subscription, partition: number): Consumer {
    const { link, group, leaseMs, log, observe, onHandled } = this.options;
    const { stream, concurrency } = subscribed;
    const schema = compiled(subscribed.schema);
    const handler = this.getHandlerByPattern(stream);
    assert(handler, `no handler for the ${stream} stream`);
    const decode = ({ fields }: StreamEntry): Traced => schema.parse(jsonIn(fields.m ?? ''));

    const handle = async (entry: StreamEntry, signal: AbortSignal): Promise<void> => {
      const startedAt = performance.now();
      let result: 'handled' | 'failed' = 'failed';
      try {
        const message = decode(entry);
        const returned: unknown = await handler(
          message,
          new StreamContext(partition, signal, message.traceparent),
        );
        const answer: unknown = isObservable(returned)
          ? await lastValueFrom(returned, { defaultValue: null })
          : returned;
        const { id, replyTo } = entry.fields;
        if (id && replyTo) await sendReply(link, link.keys.replies(partition, replyTo), id, answer ?? null);
        result = 'handled';
        onHandled?.(stream, message);
      } finally {
        observe?.(stream, result, (performance.now() - startedAt) / 1000);
      }
    };

    const readable = (entry: StreamEntry): Traced | undefined => {
      try {
        return decode(entry);
      } catch {
        return undefined;
      }
    };

    const giveUp = async (entry: StreamEntry, signal: AbortSignal): Promise<void> => {
      const message = readable(entry);
      // One that cannot be read names no call, so there is none to end.
      if (message) await subscribed.giveUp?.(message, { partition, signal });
      log.error(
        { stream, partition, entryId: entry.entryId, traceparent: message?.traceparent, ...idsOf(message) },
        'dead letter',
      );
      observe?.(stream, 'dead', 0);
    };

    const names = {
      stream: link.keys.stream(partition, stream),
      dead: link.keys.stream(partition, 'dead'),
      group,
      consumer: newId('rep'),
    };
    const attemptsMax = subscribed.neverGiveUp ? Infinity : ATTEMPTS_MAX;
    return new Consumer(new Group(link, names), {
      concurrency,
      leaseMs,
      attemptsMax,
      handle,
      giveUp,
      idsOf: (entry) => idsOf(readable(entry)),
      log,
    });
  }
}

// The parser's own error quotes the text, and would put a caller's arguments in the log.
function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error('the message is not JSON');
  }
}
