import type { Cancellations, Ring, Snapshots, UsageEvent } from '#libs/contracts';
import type { CredentialDeps } from '#libs/credentials';
import type { Egress } from '#libs/egress';
import type { McpClients } from '#libs/mcp-client';
import type { Tracer } from '#libs/tracing';
import type { Lanes } from './lanes.js';

export interface ExecutionDeps extends CredentialDeps {
  snapshots: Snapshots;
  ringOf: (partition: number) => Ring;
  egress: Egress;
  mcpClients: McpClients;
  lanes: Lanes;
  cancellations: Pick<Cancellations, 'watchCall'>;
  record: (partition: number, event: UsageEvent) => void;
  tracer?: Tracer;
}
