import type { Database } from './database.js';
import { searchable } from './tables.js';

export interface VendorEvent {
  workspace: string;
  /** A digest of the connection and the vendor's id for the event. */
  id: string;
  vendorId: string;
  receivedAt: number;
  occurredAt: number | null;
  sealedBody: Buffer | null;
}

const COLUMNS = [
  'workspace',
  'id',
  'vendor_id as vendorId',
  'received_at as receivedAt',
  'occurred_at as occurredAt',
  'sealed_body as sealedBody',
] as const;

/** Signed events, parked for a call whose answer has not been recorded yet. */
export class VendorEventTable {
  constructor(private readonly database: Database) {}

  /** Gives when the event was first received. */
  park(event: VendorEvent, keys: string[]): Promise<number> {
    const { workspace, id } = event;
    return this.database.transaction(async (db) => {
      const { received_at } = await db
        .insertInto('vendor_events')
        .values({
          workspace,
          id,
          vendor_id: searchable(event.vendorId),
          received_at: event.receivedAt,
          occurred_at: event.occurredAt,
          sealed_body: event.sealedBody,
        })
        .onConflict((conflict) => conflict.columns(['workspace', 'id']).doUpdateSet({ id }))
        .returning('received_at')
        .executeTakeFirstOrThrow();
      await db
        .insertInto('vendor_event_keys')
        .values(keys.map((key) => ({ workspace, key, event_id: id })))
        .onConflict((conflict) => conflict.doNothing())
        .execute();
      return received_at;
    });
  }

  /** The newest events that have one of `keys`. */
  withKeys(workspace: string, keys: string[], limit: number): Promise<VendorEvent[]> {
    return this.database.run((db) =>
      db
        .selectFrom('vendor_events')
        .select(COLUMNS)
        .where('workspace', '=', workspace)
        .where(
          'id',
          'in',
          db
            .selectFrom('vendor_event_keys')
            .select('event_id')
            .where('workspace', '=', workspace)
            .where('key', 'in', keys),
        )
        .orderBy('received_at', 'desc')
        .limit(limit)
        .execute(),
    );
  }

  async sweep(before: { bodies: number; events: number }): Promise<void> {
    await this.database.run(async (db) => {
      await db
        .updateTable('vendor_events')
        .set({ sealed_body: null })
        .where('sealed_body', 'is not', null)
        .where('received_at', '<', before.bodies)
        .execute();
      await db.deleteFrom('vendor_events').where('received_at', '<', before.events).execute();
    });
  }
}
