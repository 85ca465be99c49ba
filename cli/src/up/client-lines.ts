import { claudeCodeLine, mcpServerOf } from '#libs/clients';
import type { ClientKey } from './client-key.js';

/** What to paste into an MCP client. */
export function clientLines(url: string, { agent, key }: ClientKey): string {
  return [
    `To connect Claude Code as agent ${agent}:`,
    '',
    `  ${claudeCodeLine(url, key)}`,
    '',
    'For another MCP client:',
    '',
    `  ${JSON.stringify({ mcpServers: { counterfoil: mcpServerOf(url, key) } })}`,
  ].join('\n');
}
