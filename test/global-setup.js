import { startPostgres, startSharedRedis } from '../dist/libs/testkit/src/servers.js';

export default async function setUp() {
  const redis = await startSharedRedis();
  globalThis.servers = [redis];
  process.env.TEST_REDIS_URL = redis.url;
  // CI must cover both databases. Elsewhere PostgreSQL joins in where it is to be had.
  const postgres = process.env.TEST_POSTGRES === 'off' ? undefined : await startPostgres();
  if (postgres) {
    globalThis.servers.push(postgres);
    process.env.TEST_POSTGRES_URL = postgres.url;
  } else if (process.env.TEST_POSTGRES === 'required') {
    await redis.stop();
    throw new Error('TEST_POSTGRES is "required", but PostgreSQL is not installed');
  }
}
