// A stdio MCP server that misbehaves on request. With "modern", it speaks only the revision of 2026.
import { createInterface } from 'node:readline';

const isModern = process.argv[2] === 'modern';
/** @type {unknown[]} */
const cancelled = [];
/** @param {string} text */
const write = (text) => process.stdout.write(`${text}\n`);

write('A banner, which is not JSON.');
for await (const line of createInterface(process.stdin)) {
  const { id, method, params } =
    /** @type {{id: number, method: string, params?: {name?: string, requestId?: number, _meta?: object}}} */ (
      JSON.parse(line)
    );
  /** @param {string} result */
  const answer = (result) => write(`{"result":${result},"jsonrpc":"2.0","id":${id}}`);
  if (method === 'notifications/cancelled') cancelled.push(params?.requestId);
  else if (isModern && !params?._meta)
    write(JSON.stringify({ id, error: { code: -32022, message: 'Too old' } }));
  else if (method === 'initialize' || method === 'server/discover') answer('{"capabilities":{"tools":{}}}');
  else if (params?.name === 'echo') answer(`{"request":${line}}`);
  else if (params?.name === 'state')
    answer(JSON.stringify({ pid: process.pid, env: process.env, cancelled }));
  else if (params?.name === 'flood') answer(`{"text":"${'x'.repeat(9 * 2 ** 20)}"}`);
  else if (params?.name === 'die') process.exit(3);
  else if (params?.name === 'hang')
    write(JSON.stringify({ method: 'notifications/progress', params: { ...params._meta, progress: 1 } }));
}
