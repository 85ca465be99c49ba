import assert from 'node:assert/strict';
import pg from 'pg';
import type { RedisLink } from '#libs/redis';
import { testLink } from '#libs/testkit';
import { parentOf, usageOfTree } from './processes.js';

/** Reads what a Redis and a PostgreSQL on this machine have used so far. */
export class StoreMeter {
  private constructor(
    private readonly link: RedisLink,
    private readonly sql: pg.Client,
  ) {}

  static async open(redisUrl: string, postgresUrl: string): Promise<StoreMeter> {
    const sql = new pg.Client(postgresUrl);
    await sql.connect();
    return new StoreMeter(await testLink({ url: redisUrl }), sql);
  }

  async read(): Promise<Record<string, number>> {
    const info = await this.link.run((redis) => redis.info());
    const of = (name: string): number => Number(new RegExp(`^${name}:(.*)$`, 'm').exec(info)?.[1]);
    const { rows } = await this.sql.query<{ pid: number; size: string; wal: string }>(
      `select pg_backend_pid() as pid, pg_database_size(current_database()) as size,
        pg_current_wal_lsn() - '0/0' as wal`,
    );
    const [row] = rows;
    assert(row);
    return {
      'Redis, CPU ms': (of('used_cpu_sys') + of('used_cpu_user')) * 1000,
      'PostgreSQL, CPU ms': usageOfTree(parentOf(row.pid)).cpuMs,
      'Redis, network bytes': of('total_net_input_bytes') + of('total_net_output_bytes'),
      'Redis, bytes kept': of('used_memory'),
      'PostgreSQL, bytes kept': Number(row.size),
      'PostgreSQL, WAL bytes': Number(row.wal),
    };
  }

  async close(): Promise<void> {
    this.link.close();
    await this.sql.end();
  }
}
