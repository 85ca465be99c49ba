import { z } from 'zod';
import { federatedKeys, lockKeys } from './federated.js';
import { OpenApiConnection } from './open-api.js';
import { Overlay, withholding } from './overlay.js';
import { named, section } from './parts.js';

const { auth, allow_private, timeout, headers, webhook } = OpenApiConnection.shape;
const { body_encoding, graphql, ...overlay } = Overlay.shape;

export const LockedOverlays = named(z.string(), section(overlay)).describe(
  'Corrections to the tools of the lock file, by name.',
);

export const McpRemoteConnection = section({
  target: z.literal('mcp_remote'),
  url: z.string().max(2048).describe("The server's Streamable HTTP endpoint."),
  ...federatedKeys,
  ...lockKeys,
  auth,
  allow_private,
  timeout,
  headers,
  webhook,
  ...withholding,
  tools: LockedOverlays,
});
