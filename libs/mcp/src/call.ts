import type { Elicitation, ErrorBody, JsonSchema, ReceiptSummary, Result, ToolReply } from '#libs/contracts';
import { isJsonObject, type JsonObject, RawJson } from '#libs/json';
import { inputRequiredResultOf } from './elicitation.js';
import type { Era } from './era.js';
import type { RequestHeaders } from './headers.js';
import { invalidParams, type Message } from './message.js';
import { remoteResultIn } from './remote-result.js';

const IDEMPOTENCY_KEY = 'counterfoil/idempotency-key';

const NOT_SENT_AGAIN =
  'This repeats an earlier call, so it was not sent again. The answer is that of the first.';

/** The kinds that model providers take. A client may fail on any other image. */
const IMAGE = /^image\/(?:png|jpeg|gif|webp)$/;

export interface ToolCall {
  tool: string;
  args: JsonObject;
  idempotencyKey?: string;
  traceparent?: string;
  elicitation?: Elicitation;
}

export interface RpcResult {
  [member: string]: unknown;
  _meta?: object;
}

/** What the caller is ready to be told. */
interface Audience extends Pick<ToolCall, 'idempotencyKey'> {
  era?: Era;
  /** The one that the tool is listed with. */
  outputSchema?: JsonSchema;
}

export function callIn({ params, meta }: Message, headers: RequestHeaders): ToolCall {
  const { name: tool } = params;
  const args = params.arguments ?? {};
  if (typeof tool !== 'string') throw invalidParams('"name" must be the name of a tool.');
  if (!isJsonObject(args)) throw invalidParams('"arguments" must be an object.');

  const header = headers['idempotency-key'];
  const idempotencyKey = meta[IDEMPOTENCY_KEY] ?? header;
  if (idempotencyKey !== undefined && typeof idempotencyKey !== 'string') {
    throw invalidParams(`_meta["${IDEMPOTENCY_KEY}"] must be a string.`);
  }
  if (header !== undefined && header !== idempotencyKey) {
    throw invalidParams(`The Idempotency-Key header and _meta["${IDEMPOTENCY_KEY}"] differ. Send one key.`);
  }
  const traceparent = typeof meta.traceparent === 'string' ? meta.traceparent : undefined;
  return { tool, args, idempotencyKey, traceparent };
}

export function callResultOf(
  { receipt, result, error, replayed, inputRequired, statement, wrote }: ToolReply,
  { idempotencyKey, era = 'modern', outputSchema }: Audience = {},
): RpcResult {
  const _meta = {
    'counterfoil/receipt': receipt,
    'counterfoil/error': error,
    'counterfoil/replayed': replayed,
    'counterfoil/statement': statement,
  };
  if (inputRequired) return { ...inputRequiredResultOf(inputRequired), _meta };
  // A client that sent a key expects a replay. A model that meant a second call would think that it had made one.
  const repeat = replayed && idempotencyKey === undefined ? text(NOT_SENT_AGAIN) : undefined;
  const remote = remoteResultIn(result, era);
  if (remote) {
    // The upstream's own words come first, and alone unless they leave the model with nothing to go on.
    const isMute = error && (remote.content.length === 0 || receipt?.outcome === 'unknown');
    return {
      ...remote,
      content: [...remote.content, ...(isMute ? [text(error.message)] : []), ...(repeat ? [repeat] : [])],
      isError: remote.isError || error !== undefined,
      _meta: { ...remote._meta, ..._meta },
    };
  }
  const body = result && contentOf(result, receipt);
  const caveat = statement && wrote ? hearsay(statement) : caveatOn(receipt);
  if (error) {
    const account = text([error.message, adviceOn(error, receipt)].filter(Boolean).join(' '));
    return { content: [account, body, caveat, repeat].filter(Boolean), isError: true, _meta };
  }
  const isObject = result?.encoding === 'json' && result.body.startsWith('{');
  return {
    content: [
      body ??
        text(
          `${caveat ? '' : `The call ${statement ? `was ${statement}` : 'succeeded'}. `}The vendor sent no body.`,
        ),
      caveat,
      repeat,
    ].filter(Boolean),
    structuredContent: isObject ? new RawJson(result.body) : undefined,
    // Official clients throw away a success that lacks what its schema promised, and the text with it.
    isError: outputSchema !== undefined && !isObject,
    _meta,
  };
}

function contentOf({ encoding, mediaType, body }: Result, receipt: ReceiptSummary | undefined): object {
  if (encoding !== 'base64') return text(body);
  const mimeType = mediaType ?? 'application/octet-stream';
  if (IMAGE.test(mimeType)) return { type: 'image', mimeType, data: body };
  return {
    type: 'resource',
    resource: { uri: `counterfoil:result/${receipt?.id ?? ''}`, mimeType, blob: body },
  };
}

/** A model does not see `_meta`, and would take the vendor's body for the whole truth. */
function caveatOn(receipt: ReceiptSummary | undefined): object | undefined {
  switch (receipt?.verification) {
    case 'pending':
      return text(
        `Receipt ${receipt.id} is pending: the effect is not confirmed yet. Do not repeat the call. ` +
          'Before you report it as done, call get_receipt with this id and wait_seconds.',
      );
    case 'contradicted':
      return text(
        `Receipt ${receipt.id} is contradicted: the evidence shows that the effect did not happen as asked. ` +
          'Do not report it as done: tell the user. get_receipt has the evidence.',
      );
    default:
      return undefined;
  }
}

function hearsay(statement: string): object {
  return text(
    `The call was ${statement}: this answer is a third party's. Do not repeat it, or report it as confirmed.`,
  );
}

/** A model sees the text and not the flags. Most messages end with the next step; these do not. */
function adviceOn({ code, retryable, retryAfterMs }: ErrorBody, receipt: ReceiptSummary | undefined): string {
  // Its message warns against repeating the call, and nothing may soften that.
  if (receipt?.outcome === 'unknown') return '';
  switch (code) {
    case 'broker_error':
    case 'vendor_error':
    case 'vendor_unreachable':
      if (!retryable) return 'The same call is likely to fail again, so change it or tell the user.';
      return retryAfterMs ? `Call again in ${Math.ceil(retryAfterMs / 1000)} s.` : 'Call again shortly.';
    case 'address_refused':
    case 'internal':
      return 'Only an operator can mend this, so tell the user.';
    case 'invalid_request':
      return 'Correct this and call again.';
    default:
      return '';
  }
}

function text(value: string): object {
  return { type: 'text', text: value };
}
