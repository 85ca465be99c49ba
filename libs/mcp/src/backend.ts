import type { Readable } from 'node:stream';
import type {
  CancellationWatch,
  ErrorBody,
  Following,
  ListedTool,
  Session,
  ToolReply,
} from '#libs/contracts';
import type { ToolCall } from './call.js';
import type { RequestHeaders } from './headers.js';
import type { RpcId } from './message.js';
import type { Seat } from './seats.js';

export interface McpRequest {
  method: string;
  headers: RequestHeaders;
  body: string;
}

export interface McpResponse {
  status: number;
  headers?: Record<string, string>;
  /** JSON text. */
  body?: string;
  /** Server-sent events, in place of `body`. */
  events?: Readable;
  /** The refusal behind an HTTP error, which may call for headers of its own. */
  error?: ErrorBody;
}

/** The request that a call came in. */
export interface RpcRequest {
  id: RpcId;
  headers: RequestHeaders;
  sessionId?: string;
}

/** The gateway, as the caller of one authenticated request sees it. Any method may throw a `Refusal`. */
export interface McpBackend {
  version: string;
  /** The same set object comes back for as long as the snapshot is unchanged. Listed names are unique in it. */
  listTools(): Promise<{ tools: ReadonlySet<ListedTool> }>;
  /** Asks no store, and finds hidden tools too: nothing of them may reach the caller. */
  peekTool(name: string): Promise<ListedTool | undefined>;
  callTool(call: ToolCall, following: Following, rpc: RpcRequest): Promise<ToolReply>;

  /** These reach only the sessions and requests of the caller's own key. */
  openSession(id: string, session: Session): Promise<void>;
  useSession(id: string, change?: Partial<Session>): Promise<Session | undefined>;
  endSession(id: string): Promise<boolean>;
  cancelRequest(name: string): Promise<void>;
  watchRequest(name: string): CancellationWatch;

  /** Aborts if the caller hangs up before its answer is complete. */
  hangUp(): AbortSignal;
  /** Takes a place among the streams that the replica holds open. */
  takeSeat(): Seat;
  /** As last heard. It asks no store. */
  snapshotVersion(): Promise<number>;
  /** Throws if the caller's key would now be refused. */
  checkKey(): Promise<void>;
  /** For a fault that comes after the answer has begun. */
  logFault(error: unknown): void;
}
