import { createHash } from 'node:crypto';
import type { Id, OutcomeOf, Receipt } from '#libs/contracts';
import { answerOf, eventKeysOf, isAbout, judge } from '#libs/effects';
import type { JsonObject } from '#libs/json';
import type { VendorEvent } from '#libs/sql';
import { timeOf } from '../additions.js';
import type { RecordingDeps } from '../deps.js';
import { evidenceEntryOf, findCall, type WatchedCall } from './call.js';

const MATCHES_MAX = 100;
// How far the vendor's clock may be behind ours.
const VENDOR_SKEW_MS = 60_000;

/** Judges a signed event for each call that it is about, and parks it for any that is still in flight. */
export async function recordVendorEvent(
  deps: RecordingDeps,
  message: OutcomeOf<'vendor_event'>,
): Promise<void> {
  const { workspace, connection, eventId, body } = message;
  const snapshot = await deps.snapshots.current(workspace);
  const tools = snapshot?.tools.filter((tool) => tool.connection === connection) ?? [];
  const keys = eventKeysOf(tools, { event: eventOf(body) });
  if (keys.length === 0) return;

  const id = createHash('sha256').update(`${connection} ${eventId}`).digest('hex');
  const event: VendorEvent = {
    workspace,
    id,
    vendorId: eventId,
    receivedAt: message.receivedAt,
    occurredAt: message.occurredAt ?? null,
    sealedBody: deps.strongbox.seal('event', { workspace, receiptId: id }, body),
  };
  // A repeat keeps the first delivery's time, so that an old event cannot speak for a newer call.
  event.receivedAt = await deps.events.park(event, keys);
  for (const receiptId of await deps.watches.withKeys(workspace, keys, MATCHES_MAX)) {
    const call = await findCall(deps, workspace, receiptId);
    if (call) await apply(deps, call, event, body);
  }
}

/** Gives the receipt if an event that came early has changed it. */
export async function applyParkedEvents(
  deps: RecordingDeps,
  { workspace, receiptId }: { workspace: string; receiptId: Id<'rcpt'> },
  keys: string[],
): Promise<Receipt | undefined> {
  const events = keys.length > 0 ? await deps.events.withKeys(workspace, keys, MATCHES_MAX) : [];
  const call = events.length > 0 ? await findCall(deps, workspace, receiptId) : undefined;
  if (!call) return undefined;
  let receipt: Receipt | undefined;
  for (const event of events) {
    if (!event.sealedBody) continue;
    const body = deps.strongbox.open('event', { workspace, receiptId: event.id }, event.sealedBody);
    if (body !== undefined) receipt = (await apply(deps, call, event, body)) ?? receipt;
  }
  return receipt;
}

async function apply(
  deps: RecordingDeps,
  call: WatchedCall,
  event: VendorEvent,
  body: string,
): Promise<Receipt | undefined> {
  const { tool, connection, watch } = call;
  const known = { ...call.known, event: eventOf(body) };
  if (!tool.effect || !isTimely(event, call) || !isAbout(tool, known)) return undefined;
  const judged = judge(tool.effect, connection, 'webhook', known);
  if (!('finding' in judged)) return undefined;
  const evidence = {
    source: 'webhook' as const,
    ...judged,
    observedAt: timeOf(event.receivedAt),
    occurredAt: event.occurredAt === null ? undefined : timeOf(event.occurredAt),
    vendorId: event.vendorId,
  };
  return deps.commits.commit({ entry: evidenceEntryOf(watch, event.id, evidence, body) }, watch.traceparent);
}

// A match on an argument, such as the order, also finds the events of earlier calls.
function isTimely({ receivedAt, occurredAt }: VendorEvent, { receipt, tool }: WatchedCall): boolean {
  const calledAt = Date.parse(receipt.receivedAt);
  const inWindow = receivedAt >= calledAt && receivedAt <= calledAt + (tool.effect?.webhook?.windowMs ?? 0);
  return inWindow && (occurredAt ?? Infinity) >= calledAt - VENDOR_SKEW_MS;
}

function eventOf(body: string): JsonObject {
  return answerOf(undefined, { encoding: 'json', body });
}
