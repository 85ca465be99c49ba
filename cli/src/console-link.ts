import type { AdminClient } from './admin-client.js';

export interface ConsoleLink {
  url: string;
  expiresAt: string;
}

export function consoleLinkTo(
  workspace: AdminClient,
  terms: { person?: string; role?: string } = {},
): Promise<ConsoleLink> {
  return workspace.send('POST', ['console-links'], terms);
}
