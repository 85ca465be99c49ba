import type { Sql } from './tables.js';

/** A migration: keys may expire, and may name who signed in to get them. */
export async function addKeyExpiry(db: Sql): Promise<void> {
  await db.schema.alterTable('virtual_keys').addColumn('expires_at', 'bigint').execute();
  await db.schema.alterTable('virtual_keys').addColumn('signed_in', 'text').execute();
  await db.schema
    .createIndex('virtual_keys_by_expiry')
    .on('virtual_keys')
    .columns(['workspace', 'agent', 'expires_at'])
    .execute();
}
