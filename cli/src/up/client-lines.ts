import type { ClientKey } from './client-key.js';

/** What to paste into an MCP client. */
export function clientLines(url: string, { agent, key }: ClientKey): string {
  const server = { type: 'http', url: `${url}/mcp`, headers: { Authorization: `Bearer ${key}` } };
  return [
    `To connect Claude Code as agent ${agent}:`,
    '',
    `  claude mcp add --transport http counterfoil ${server.url} --header "Authorization: Bearer ${key}"`,
    '',
    'For another MCP client:',
    '',
    `  ${JSON.stringify({ mcpServers: { counterfoil: server } })}`,
  ].join('\n');
}
