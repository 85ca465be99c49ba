import { BrokeredConnection } from './brokered.js';
import { McpRemoteConnection } from './mcp-remote.js';
import { OpenApiConnection } from './open-api.js';
import { oneOf } from './parts.js';
import { TrustedWorkerConnection } from './trusted-worker.js';

export { type ConnectionDraft, OpenApiConnection } from './open-api.js';

export const ConnectionSection = oneOf('target', [
  OpenApiConnection,
  McpRemoteConnection,
  BrokeredConnection,
  TrustedWorkerConnection,
]);
