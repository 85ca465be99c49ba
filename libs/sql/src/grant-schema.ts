import { sql } from 'kysely';
import type { Sql } from './tables.js';

export async function createGrantTable(db: Sql): Promise<void> {
  await sql`create table grants (workspace text not null, connection text not null, agent text not null,
    login integer not null, turn bigint not null, state text not null, sealed text not null, fault text not null,
    updated_at bigint not null, primary key (workspace, connection, agent))`.execute(db);
}
