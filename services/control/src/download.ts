import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import type { FastifyReply } from 'fastify';
import type { Logger } from '#libs/contracts';

/** Streams `parts` at the reader's pace. A failure breaks the connection, so that a part never passes for the whole. */
export async function download(
  reply: FastifyReply,
  mediaType: string,
  parts: AsyncIterable<string>,
  log: Logger,
): Promise<void> {
  async function* paced(): AsyncGenerator<string> {
    try {
      for await (const part of parts) {
        yield part;
        // SQLite answers without yielding, and under `up` tool calls share this thread.
        await setImmediate();
      }
    } catch (err) {
      log.error({ err, requestId: reply.request.id }, 'a download broke off');
      throw err;
    }
  }
  await reply.type(mediaType).send(Readable.from(paced(), { objectMode: false }));
}
