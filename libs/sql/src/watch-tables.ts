import type { Id } from '#libs/contracts';

export interface WatchTables {
  /** A call whose effect is still being checked, or that an event could still speak of. */
  watches: {
    workspace: string;
    receipt_id: Id<'rcpt'>;
    partition: number;
    round: number;
    run_at: number;
    due_at: number;
    doubt: string | null;
    sealed_response: Buffer | null;
    traceparent: string | null;
  };
  watch_keys: { workspace: string; key: string; receipt_id: Id<'rcpt'> };
  /** An event outlives its body, so that a late repeat is still recognised. */
  vendor_events: {
    workspace: string;
    id: string;
    vendor_id: string;
    received_at: number;
    occurred_at: number | null;
    sealed_body: Buffer | null;
  };
  vendor_event_keys: { workspace: string; key: string; event_id: string };
}
