import type {
  ApprovalRequest,
  Bill,
  CallMessage,
  Connection,
  Decision,
  Ending,
  Entry,
  Errand,
  ErrorBody,
  ModelCallMessage,
  ModelEndpoint,
  ModelPermit,
  OutcomeOf,
  PermitMessage,
  Provider,
  Receipt,
  ReceiptSummary,
  Tool,
  Work,
} from '#libs/contracts';
import type { Attributes, SpanPlan } from './tracer.js';

// Every name that a span has is here. They follow OpenTelemetry's semantic conventions 1.41, where GenAI and MCP
// may still change. No value may come from an argument, a prompt, an answer's content or an error's message.

const OPERATIONS: Record<ModelEndpoint, string> = {
  chat: 'chat',
  responses: 'chat',
  messages: 'chat',
  embeddings: 'embeddings',
  count_tokens: 'count_tokens',
};

interface Caller {
  workspace: string;
  agent?: string;
  work?: Work;
}

export interface McpFacts {
  requestId?: string;
  protocolVersion?: string;
  sessionId?: string;
}

export interface RequestFacts {
  caller: Caller;
  parent: string | undefined;
  startedAt: number;
  requestId: string;
  route: string;
  /** Only a name that the gateway knows. Any other is the caller's text. */
  tool?: string;
  mcp?: McpFacts;
}

export function requestSpan({
  caller,
  parent,
  startedAt,
  requestId,
  route,
  tool,
  mcp,
}: RequestFacts): SpanPlan {
  return {
    name: mcp ? named('tools/call', tool) : `POST ${route}`,
    kind: 'server',
    parent,
    startedAt,
    attributes: {
      ...callerOf(caller),
      'counterfoil.request.id': requestId,
      'http.request.method': 'POST',
      'http.route': route,
      'gen_ai.tool.name': tool,
      ...(mcp && {
        'mcp.method.name': 'tools/call',
        'mcp.protocol.version': mcp.protocolVersion,
        'mcp.session.id': mcp.sessionId,
        'jsonrpc.request.id': mcp.requestId,
        'network.transport': 'tcp',
      }),
    },
  };
}

/** A 4xx is the caller's fault, and does not fail a server's span. Over MCP, any `isError` result does. */
export function answered(
  status: number,
  receipt?: ReceiptSummary,
  error?: Pick<ErrorBody, 'code'>,
  isMcp?: boolean,
): Attributes {
  return {
    'http.response.status_code': status,
    'counterfoil.receipt.id': receipt?.id,
    'counterfoil.outcome': receipt?.outcome,
    'counterfoil.error.code': error?.code,
    'error.type':
      status >= 500
        ? (error?.code ?? String(status))
        : isMcp && error && status === 200
          ? 'tool_error'
          : undefined,
  };
}

export function decisionSpan(call: CallMessage): SpanPlan {
  return {
    name: 'decide',
    kind: 'consumer',
    parent: call.traceparent,
    attributes: { ...callerOf(call), ...callOf(call) },
  };
}

export function modelDecisionSpan(call: ModelCallMessage): SpanPlan {
  return {
    name: 'decide',
    kind: 'consumer',
    parent: call.traceparent,
    attributes: { ...callerOf(call), ...attemptOf(call) },
  };
}

export function ruled({ snapshotVersion, policies, tool }: Decision): Attributes {
  return {
    'gen_ai.tool.name': tool?.id,
    'counterfoil.snapshot.version': snapshotVersion,
    'counterfoil.policies': policies,
  };
}

export function refused({ code }: ErrorBody): Attributes {
  return { 'counterfoil.error.code': code };
}

export function decided(decision: string): Attributes {
  return { 'counterfoil.decision': decision };
}

/** From the permit's delivery to its ending, with any wait for the connection, the credential and the fence. */
export function toolSpan(permit: PermitMessage): SpanPlan {
  const { tool } = permit.decision;
  return {
    name: `execute_tool ${tool.id}`,
    kind: 'internal',
    parent: permit.traceparent,
    attributes: {
      ...callerOf(permit),
      ...callOf(permit),
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': tool.id,
      'gen_ai.tool.call.id': permit.receiptId,
      'counterfoil.tier': tool.tier,
    },
  };
}

/** All the tries of one call. The path is the spec's pattern, and holds no argument. */
export function vendorSpan(
  parent: string | undefined,
  { operation, upstreamName }: Tool,
  connection: Connection,
): SpanPlan {
  const base = { kind: 'client', parent } as const;
  const peer = {
    ...serverOf(operation?.server ?? connection.baseUrl),
    'counterfoil.connection': connection.name,
  };
  if (connection.target === 'mcp_remote') {
    const attributes = { ...peer, 'mcp.method.name': 'tools/call', 'gen_ai.tool.name': upstreamName };
    return { ...base, name: named('tools/call', upstreamName), attributes };
  }
  if (!operation) return { ...base, name: `call ${connection.name}`, attributes: peer };
  const method = operation.method.toUpperCase();
  const attributes = { ...peer, 'http.request.method': method, 'url.template': operation.path };
  return { ...base, name: `${method} ${operation.path}`, attributes };
}

export function endedAs({ outcome, error }: Ending): Attributes {
  return { 'counterfoil.outcome': outcome, 'error.type': error?.code };
}

export function exchanged(
  { outcome, error, result, vendorStatus, tries }: Ending,
  { target }: Connection,
): Attributes {
  const isToolError = target === 'mcp_remote' && outcome === 'failed' && result !== undefined;
  return {
    'http.response.status_code': vendorStatus,
    'http.request.resend_count': tries && tries - 1,
    'error.type': isToolError ? 'tool_error' : error?.code,
  };
}

export function errandSpan(errand: Errand): SpanPlan {
  const { purpose, tool, round, traceparent: parent } = errand;
  const attributes = {
    ...callerOf(errand),
    ...callOf(errand),
    ...serverOf(errand.baseUrl),
    'gen_ai.tool.name': tool,
    'counterfoil.round': round,
  };
  return { name: `${purpose} ${tool}`, kind: 'client', parent, attributes };
}

export function reported({ answer }: Pick<OutcomeOf<'errand_done'>, 'answer'>): Attributes {
  return { 'http.response.status_code': answer?.status, 'error.type': answer ? undefined : 'no_answer' };
}

export function approvalSpan(
  workspace: string,
  request: ApprovalRequest,
  decision: string,
  startedAt: number,
): SpanPlan {
  const attributes = {
    ...callerOf({ ...request, workspace }),
    ...callOf({ receiptId: request.heldReceiptId }),
    ...decided(decision),
    'counterfoil.approval.ids': [request.id],
  };
  return { name: 'decide approval', kind: 'internal', parent: request.traceparent, startedAt, attributes };
}

export function commitSpan(parent: string | undefined, entry: Entry): SpanPlan {
  const attributes = {
    'counterfoil.workspace': entry.workspace,
    ...('receiptId' in entry && callOf(entry)),
    ...('errorCode' in entry && { 'counterfoil.error.code': entry.errorCode }),
    ...('approvals' in entry && { 'counterfoil.approval.ids': entry.approvals?.map(({ id }) => id) }),
    ...(entry.kind === 'approval' && {
      'counterfoil.approval.ids': [entry.approvalId],
      'counterfoil.decision': entry.decision,
    }),
    ...(entry.kind === 'evidence' && {
      'counterfoil.evidence.source': entry.source,
      'counterfoil.evidence.finding': entry.finding,
    }),
  };
  return { name: `commit ${entry.kind}`, kind: 'internal', parent, attributes };
}

export function committed(receipt: Receipt | undefined): Attributes {
  return { 'counterfoil.outcome': receipt?.outcome, 'counterfoil.verification': receipt?.verification };
}

/** One attempt: a fallback is another span. */
export function modelSpan(permit: ModelPermit): SpanPlan {
  const operation = OPERATIONS[permit.endpoint];
  return {
    name: `${operation} ${permit.served}`,
    kind: 'client',
    parent: permit.traceparent,
    attributes: {
      ...callerOf(permit),
      ...attemptOf(permit),
      'gen_ai.operation.name': operation,
      'gen_ai.request.model': permit.served,
      ...(operation === 'chat' && {
        'gen_ai.request.max_tokens': permit.size.outputTokensMax ?? permit.outputTokensDefault,
      }),
    },
  };
}

export function routed({ name, dialect, baseUrl }: Provider): Attributes {
  return { 'gen_ai.provider.name': dialect, 'counterfoil.provider': name, ...serverOf(baseUrl) };
}

export function requested({ stream }: { stream: boolean }): Attributes {
  return { 'gen_ai.request.stream': stream };
}

export function responded({
  id,
  model,
  finishReasons,
}: {
  id?: string;
  model?: string;
  finishReasons?: string[];
}): Attributes {
  return {
    'gen_ai.response.id': id,
    'gen_ai.response.model': model,
    'gen_ai.response.finish_reasons': finishReasons?.length ? finishReasons : undefined,
  };
}

/** The conventions count cached tokens as input too. */
export function billed(
  { outcome, microUsd, tokens, partial }: Bill,
  status?: number,
  errorCode?: string,
): Attributes {
  const cacheWrite = tokens ? tokens.cacheWrite + tokens.cacheWriteLong : 0;
  const fault = errorCode ?? (status !== undefined && status >= 300 ? String(status) : 'vendor_error');
  return {
    'counterfoil.outcome': outcome,
    'counterfoil.cost.micro_usd': microUsd,
    'counterfoil.cost.estimated': partial,
    'http.response.status_code': status,
    'error.type': outcome === 'succeeded' ? undefined : fault,
    ...(tokens && {
      'gen_ai.usage.input_tokens': tokens.input + tokens.cacheRead + cacheWrite,
      'gen_ai.usage.output_tokens': tokens.output,
      'gen_ai.usage.cache_read.input_tokens': tokens.cacheRead,
      'gen_ai.usage.cache_creation.input_tokens': cacheWrite,
    }),
  };
}

/** A call's share in a batch that goes to SQL, after its caller has been answered. */
export function storeSpan(what: 'usage' | 'spend', about: Caller & { traceparent?: string }): SpanPlan {
  return { name: `store ${what}`, kind: 'consumer', parent: about.traceparent, attributes: callerOf(about) };
}

function callerOf({ workspace, agent, work }: Caller): Attributes {
  return {
    'counterfoil.workspace': workspace,
    'gen_ai.agent.name': agent,
    'counterfoil.case.id': work?.caseId,
  };
}

function callOf({ receiptId }: { receiptId: string }): Attributes {
  return { 'counterfoil.receipt.id': receiptId };
}

function attemptOf({ id }: { id: string }): Attributes {
  return { 'counterfoil.attempt.id': id };
}

// Never the whole URL: its path or query may hold a token.
function serverOf(address: string): Attributes {
  if (!URL.canParse(address)) return {};
  const { hostname, port, protocol } = new URL(address);
  return { 'server.address': hostname, 'server.port': Number(port) || (protocol === 'https:' ? 443 : 80) };
}

function named(operation: string, target: string | undefined): string {
  return target === undefined ? operation : `${operation} ${target}`;
}
