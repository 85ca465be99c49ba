import { isUtf8 } from 'node:buffer';
import { type ModelEndpoint, Refusal, type RequestSize } from '#libs/contracts';
import { JsonError } from '#libs/json';
import { invalid } from '../errors.js';
import { CHOICES_MAX, MODEL_NAME_LENGTH_MAX, MODEL_REQUEST_BYTES_MAX, OUTPUT_TOKENS_MAX } from '../limits.js';
import { Document } from './document.js';
import { Fields } from './fields.js';
import { surveyMessages } from './survey-anthropic.js';
import { surveyChat, surveyEmbeddings, surveyResponses } from './survey-openai.js';
import { refuseOtherModels, Survey } from './survey.js';

/** A caller's request, parsed once. Only `model`, `stream` and `size` are free of prompt text. */
export interface ModelRequest {
  readonly endpoint: ModelEndpoint;
  readonly model: string;
  readonly stream: boolean;
  readonly size: RequestSize;
  /** Whether a chat stream's caller asked for the usage chunk. */
  readonly wantsUsage: boolean;
  /** A likely count, to charge when the provider reports none. */
  readonly inputTokensEstimate: number;
  readonly bytes: Buffer;
  readonly document: Document;
}

interface Reading {
  survey: (body: Fields, survey: Survey) => void;
  /** The fields that cap output. None where nothing is generated. */
  caps: string[];
}

const READINGS: Record<ModelEndpoint, Reading> = {
  chat: { survey: surveyChat, caps: ['max_completion_tokens', 'max_tokens'] },
  responses: { survey: surveyResponses, caps: ['max_output_tokens'] },
  embeddings: { survey: surveyEmbeddings, caps: [] },
  messages: { survey: surveyMessages, caps: ['max_tokens'] },
  count_tokens: { survey: surveyMessages, caps: [] },
};

/** What a chat template puts around a conversation. Around each message, its JSON is longer. */
const TEMPLATE_TOKENS = 64;
export const BYTES_PER_TOKEN = 4;
const MEDIA_TOKENS_ESTIMATE = 1000;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');

/** Throws a `Refusal` for a body that is malformed, or that a provider could read differently. */
export function readRequest(endpoint: ModelEndpoint, received: Buffer): ModelRequest {
  const bytes = received.subarray(BYTE_ORDER_MARK.equals(received.subarray(0, 3)) ? 3 : 0);
  const document = documentOf(bytes);
  const body = new Fields(document.root);
  const model = modelOf(body);
  const { caps, survey: surveyBody } = READINGS[endpoint];
  const survey = new Survey();
  surveyBody(body, survey);

  const stream = caps.length > 0 && body.flag('stream') === true;
  const textBytes = bytes.length - survey.mediaBytes;
  const media = survey.unsized.find(({ cause }) => cause === 'media')?.count ?? 0;
  const size: RequestSize = {
    // No token is shorter than a byte.
    inputTokensMax: textBytes + survey.addedTokens + TEMPLATE_TOKENS,
    outputTokensMax: caps.length > 0 ? capOf(body, caps, endpoint) : 0,
    choices: endpoint === 'chat' ? choicesOf(body) : 1,
    unsized: survey.unsized,
  };
  return {
    endpoint,
    model,
    stream,
    size: endpoint === 'count_tokens' ? { ...size, inputTokensMax: 0, unsized: [] } : size,
    wantsUsage: endpoint === 'chat' && body.child('stream_options')?.flag('include_usage') === true,
    inputTokensEstimate: Math.ceil(textBytes / BYTES_PER_TOKEN) + media * MEDIA_TOKENS_ESTIMATE,
    bytes,
    document,
  };
}

function documentOf(bytes: Buffer): Document {
  if (bytes.length > MODEL_REQUEST_BYTES_MAX) {
    throw new Refusal('too_large', `The request body is larger than ${MODEL_REQUEST_BYTES_MAX} bytes.`);
  }
  if (!isUtf8(bytes)) throw new Refusal('invalid_request', 'The request body is not valid UTF-8.');
  try {
    return new Document(bytes.toString());
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    throw new Refusal('invalid_request', `The request body is not acceptable JSON: ${error.message}.`);
  }
}

function modelOf(body: Fields): string {
  const model = body.requiredText('model');
  if (model.length > MODEL_NAME_LENGTH_MAX || !/^[^\p{C}\s](?:\P{C}*[^\p{C}\s])?$/u.test(model)) {
    throw invalid('model', `must be a printable name of 1 to ${MODEL_NAME_LENGTH_MAX} characters`);
  }
  refuseOtherModels(body, 'models', 'fallbacks');
  return model;
}

/** Where two fields give a cap, servers differ on which wins, so the larger is the bound. */
function capOf(body: Fields, names: string[], endpoint: ModelEndpoint): number | undefined {
  // Anthropic takes 0 to warm its cache. Some compatible servers take it to mean no limit.
  const least = endpoint === 'messages' ? 0 : 1;
  const caps = names.flatMap((name) => body.integer(name, least, OUTPUT_TOKENS_MAX) ?? []);
  return caps.length > 0 ? Math.max(...caps) : undefined;
}

/** vLLM generates `best_of` answers to return `n`, and llama.cpp calls it `n_cmpl`. */
function choicesOf(body: Fields): number {
  return Math.max(...['n', 'best_of', 'n_cmpl'].map((name) => body.integer(name, 1, CHOICES_MAX) ?? 1));
}
