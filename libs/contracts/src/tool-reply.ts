import type { ErrorBody } from './errors.js';
import type { ReceiptSummary } from './receipt.js';
import type { Tool } from './snapshot.js';
import type { Result } from './wire.js';

/** All that a tool list shows of a tool. */
export type ListedTool = Pick<
  Tool,
  | 'id'
  | 'listedName'
  | 'description'
  | 'inputSchema'
  | 'readOnly'
  | 'destructive'
  | 'upstreamName'
  | 'title'
  | 'outputSchema'
  | 'annotations'
>;

/** What edge answers a tool call with. A call that was never enqueued has no receipt. */
export interface ToolReply {
  receipt?: ReceiptSummary;
  result?: Result;
  error?: ErrorBody;
  replayed?: boolean;
  statement?: string;
  wrote?: boolean;
  /** In place of `error`: the client is to offer its user `page`, if any, and call again with `state`. */
  inputRequired?: { state: string; page?: { url: string; message: string } };
}

/** Comes with the calls of a client that can send its user to a URL. */
export interface Elicitation {
  /** From the last round of this call. */
  state?: string;
  /** The user would not open the page. */
  declined: boolean;
}
