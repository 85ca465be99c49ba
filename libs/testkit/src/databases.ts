import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { scratchFolder } from './scratch.js';
import { runOnPostgres } from './servers.js';

export interface TestDatabase {
  name: 'SQLite' | 'PostgreSQL';
  /** The URL of a new, empty database. */
  create: () => Promise<string>;
}

const postgresUrl = process.env.TEST_POSTGRES_URL;

/** For `describe.each`: SQLite, and PostgreSQL where the test run has one. */
export const databases: TestDatabase[] = [
  { name: 'SQLite', create: async () => `sqlite:${join(await scratchFolder(), 'test.db')}` },
];

if (postgresUrl) {
  databases.push({
    name: 'PostgreSQL',
    async create() {
      const name = `test_${randomBytes(6).toString('hex')}`;
      await runOnPostgres(postgresUrl, `create database ${name}`);
      return new URL(name, postgresUrl).href;
    },
  });
}
