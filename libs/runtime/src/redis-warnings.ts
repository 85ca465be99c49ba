import { untilReady } from '#libs/async';
import { type Logger, messageOf } from '#libs/contracts';
import { inspectRedis, type RedisLink } from '#libs/redis';

// Once a process: `up` runs six services in one.
const warned = new Set<string>();

/** Logs each setting of Redis that loses data, as soon as Redis answers. Gives what ends the wait for that. */
export function warnOfRedis(link: RedisLink, log: Logger): () => void {
  const stopping = new AbortController();
  untilReady(() => inspectRedis(link), stopping.signal).then(
    (findings) => {
      for (const { node, setting, message } of findings) {
        if (!warned.has(`${node} ${setting}`)) log.warn({ redis: node, setting }, message);
        warned.add(`${node} ${setting}`);
      }
    },
    (error: unknown) => {
      if (!stopping.signal.aborted)
        log.warn({ cause: messageOf(error) }, "Redis's settings could not be checked");
    },
  );
  return () => stopping.abort();
}
