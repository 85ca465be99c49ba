import type { KeyRecord } from './keys.js';

export type SessionOwner = Pick<KeyRecord, 'workspace' | 'partition' | 'id'>;

/** All that is kept of a session of MCP's 2025 revisions. */
export interface Session {
  format: 1;
  /** A digest of the tool list as the client last heard of it. */
  listed: string;
  /** The newest of its streams, which alone may speak. */
  stream?: string;
}

/** A session exists only for the key that opened it. */
export interface Sessions {
  /** Makes room, if it must, by ending the key's session that has been idle longest. */
  open(owner: SessionOwner, id: string, session: Session): Promise<void>;
  /** Counts as a use. `change` is written over the record, and the record from before it is given. */
  use(owner: SessionOwner, id: string, change?: Partial<Session>): Promise<Session | undefined>;
  end(owner: SessionOwner, id: string): Promise<boolean>;
}
