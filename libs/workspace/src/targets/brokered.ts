import { type BrokerRef, type Connection, type FixedAuth, Name, type Tool } from '#libs/contracts';
import { baseUrlOf } from '../base-url.js';
import { compileConnection } from '../connections.js';
import { Report } from '../report.js';
import { BrokeredConnection, type BrokeredDraft } from '../schema/brokered.js';
import { WORKSPACE_FILE, yamlOf } from '../sources.js';
import type { Place } from '../yaml/place.js';
import { draftOf } from '../yaml/shape.js';
import { composioTools } from './composio.js';
import { nangoTools } from './nango.js';
import type { CompileTarget, Written } from './target.js';

const HOSTED = { nango: 'https://api.nango.dev', composio: 'https://backend.composio.dev/api/v3.1' };

export const compileBrokered: CompileTarget = (written) => {
  const { name, place } = written;
  const draft = draftOf(place, BrokeredConnection);
  const broker = refOf(written, draft);
  const auth = draft.auth && keyOf(broker, draft.auth.secret);
  const base_url = draft.broker_url ?? HOSTED[broker?.name ?? 'nango'];
  const connection: Connection = {
    ...compileConnection(name, place, { ...draft, target: undefined, auth }),
    target: 'catalog_remote',
    tier: 'federated',
    baseUrl: baseUrlOf(place.at('broker_url'), { base_url, auth, allow_private: draft.allow_private }),
    broker,
  };
  return {
    connection,
    tools: Name.safeParse(name).success ? toolsOf(connection, written, draft) : undefined,
  };
};

function toolsOf(connection: Connection, written: Written, draft: BrokeredDraft): Tool[] | undefined {
  const { broker } = connection;
  if (broker?.name === 'composio') return composioTools(connection, broker, written);
  return broker && nangoTools(connection, broker, written, draft);
}

function keyOf(broker: BrokerRef | undefined, secret: string): FixedAuth {
  return broker?.name === 'composio'
    ? { scheme: 'header', name: 'x-api-key', secret }
    : { scheme: 'bearer', secret };
}

function refOf({ place, sources }: Written, draft: BrokeredDraft): BrokerRef | undefined {
  const { broker_ref: ref, request_id: requestId, base_path: basePath = '', operations = [] } = draft;
  if (!ref) return undefined;
  const workspace = yamlOf(sources, WORKSPACE_FILE, new Report())?.at('workspace').value;
  if (workspace !== undefined) checkOwner(place.at('broker_ref', 'workspace'), workspace);
  const { account } = ref;
  if (ref.broker === 'composio')
    return { name: 'composio', toolkit: ref.toolkit, version: ref.version, operations, account };
  return {
    name: 'nango',
    integration: ref.integration,
    account,
    basePath: basePath.replace(/\/+$/, ''),
    ...(typeof requestId === 'object' && {
      requestId: { ...requestId, header: requestId.header.toLowerCase() },
    }),
  };
}

/** So that a connection which is copied into another workspace fails here, and not at its first call. */
function checkOwner(place: Place, workspace: unknown): void {
  if (place.value !== workspace)
    place.problem("is not this workspace; an account that is pooled, or another workspace's, cannot be used");
  else if (workspace === 'default')
    place.problem('brokers pool accounts under "default"; give the workspace a name of its own');
}
