import { randomUUID } from 'node:crypto';
import { pause } from '#libs/async';
import { NotReady, Refusal } from '#libs/contracts';
import { isJsonObject } from '#libs/json';
import type { McpBackend, McpResponse } from './backend.js';
import { EventStream } from './events.js';
import { checkAcceptsEvents, type RequestHeaders } from './headers.js';
import { digestOf } from './list.js';
import { invalidParams, RpcError } from './message.js';
import { type Asked, respond } from './respond.js';
import { requireSession } from './session.js';

/** A glance reads memory. A look, on a new snapshot or after so many glances, asks the stores. */
const GLANCE_EVERY_MS = 250;
const GLANCES_PER_LOOK = 8;
const LIST_CHANGED = 'tools/list_changed';

interface Listener {
  /** Is given the digest of the caller's list at each look. False ends the stream. */
  look(listed: string): boolean | Promise<boolean>;
  /** The last message, when it is the gateway that ends the stream. */
  farewell?: string;
}

/** `subscriptions/listen`. */
export function subscribe(asked: Asked, backend: McpBackend): Promise<McpResponse> {
  const { notifications: wanted } = asked.params;
  if (!isJsonObject(wanted)) throw invalidParams('"notifications" must be an object.');
  const toolsListChanged = wanted.toolsListChanged === true || undefined;
  const _meta = { 'io.modelcontextprotocol/subscriptionId': asked.id };
  return listen(asked.headers, backend, async (stream) => {
    let known = digestOf((await backend.listTools()).tools);
    stream.notify('subscriptions/acknowledged', { notifications: { toolsListChanged }, _meta });
    return {
      look(listed) {
        if (listed !== known && toolsListChanged) stream.notify(LIST_CHANGED, { _meta });
        known = listed;
        return true;
      },
      farewell: respond(asked, { _meta }, backend).body,
    };
  });
}

/** A session's GET. The session knows what its client last heard, so a change between two streams is not lost. */
export function listenToSession(
  headers: RequestHeaders,
  id: string,
  backend: McpBackend,
): Promise<McpResponse> {
  return listen(headers, backend, async (stream) => {
    const own = randomUUID();
    await requireSession(backend, id, { stream: own });
    return {
      async look(listed) {
        const session = await requireSession(backend, id);
        if (session.stream !== own) return false;
        if (session.listed === listed) return true;
        stream.notify(LIST_CHANGED);
        await requireSession(backend, id, { listed });
        return true;
      },
    };
  });
}

async function listen(
  headers: RequestHeaders,
  backend: McpBackend,
  begin: (stream: EventStream) => Promise<Listener>,
): Promise<McpResponse> {
  checkAcceptsEvents(headers);
  const seat = backend.takeSeat();
  const stream = new EventStream();
  const end = (last?: string): void => {
    seat.leave();
    stream.end(last);
  };
  try {
    const listener = await begin(stream);
    void keepLooking(listener, backend, AbortSignal.any([seat.signal, backend.hangUp()]))
      .catch((error: unknown) => {
        // The key or the session has gone. The client is told why when it asks again.
        if (!(error instanceof Refusal || error instanceof RpcError)) backend.logFault(error);
      })
      .then(() => end(listener.farewell));
    return stream.response;
  } catch (error) {
    end();
    throw error;
  }
}

async function keepLooking(listener: Listener, backend: McpBackend, over: AbortSignal): Promise<void> {
  let version: number | undefined;
  for (let glances = 0; !over.aborted; glances++) {
    try {
      const before = version;
      version = await backend.snapshotVersion();
      if (version !== before || glances % GLANCES_PER_LOOK === 0) {
        await backend.checkKey();
        if (!(await listener.look(digestOf((await backend.listTools()).tools)))) return;
      }
    } catch (error) {
      // Through an outage the stream stays open, and says nothing.
      if (!(error instanceof NotReady)) throw error;
    }
    await pause(GLANCE_EVERY_MS, over);
  }
}
