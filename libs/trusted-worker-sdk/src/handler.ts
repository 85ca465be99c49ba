import { createPublicKey, type KeyObject } from 'node:crypto';
import type { IncomingMessage, RequestListener } from 'node:http';
import { jwtVerify } from 'jose/jwt/verify';
import { isJsonObject, JsonError, parseJson, stringifyJson } from '#libs/json';
import {
  audienceOf,
  BOUNDS,
  digestOf,
  PROTOCOL,
  PUBLIC_KEY_PREFIX,
  type Question,
  TOKEN,
} from './protocol.js';
import { nextStep, type Sequences } from './sequence.js';

const CLOCK_TOLERANCE_SECONDS = 5;
/** The answers, and arguments of up to as much again. */
const QUESTION_BYTES_MAX = 2 * BOUNDS.answerBytes + 2 ** 16;
/** A value of the gateway's greatest depth, inside an answer. */
const QUESTION_DEPTH_MAX = 64 + 3;

export interface WorkerOptions {
  /** The connection that this worker serves, as `workspace/name`. A token for any other is refused. */
  connection: string;
  /** From `counterfoil connectors worker-key`. During a rotation, two with a comma between. */
  publicKey: string;
  tools: Sequences;
  /** Hears what a sequence threw, other than a `ToolError`. By default it goes to stderr. */
  onFault?: (error: unknown) => void;
}

type Response = [status: number, body: object];

const REFUSED: Response = [
  401,
  { message: 'The token is missing, expired, or not for this worker and body.' },
];

/** A listener for `http.createServer` that answers dispatch on any path. Throws for a malformed option. */
export function workerHandler(options: WorkerOptions): RequestListener {
  const { connection, publicKey, tools, onFault = console.error } = options;
  if (!/^[\w-]+\/[\w-]+$/.test(connection))
    throw new TypeError('"connection" must be the workspace and the connection, such as acme/github');
  const keys = keysOf(publicKey);

  const answer = async (request: IncomingMessage): Promise<Response> => {
    if (request.method !== 'POST') return [405, { message: 'A trusted worker takes only POST.' }];
    // The token first, so that a stranger's body is never held.
    const digest = await signedDigestOf(request.headers.authorization ?? '', keys, audienceOf(connection));
    if (digest === undefined) return REFUSED;
    const body = await bodyOf(request);
    if (!body) return [413, { message: 'The question is too large.' }];
    if (digestOf(body) !== digest) return REFUSED;
    const question = questionOf(body.toString());
    if (!question) return [400, { message: `This worker reads questions of protocol ${PROTOCOL}.` }];
    return [200, await nextStep(tools, question)];
  };
  return (request, response) => {
    const respond = ([status, body]: Response): void => {
      const text = stringifyJson(body);
      response.writeHead(status, { 'content-type': 'application/json' }).end(text);
    };
    answer(request)
      .then(respond)
      .catch((error: unknown) => {
        respond([500, { message: 'The worker failed.' }]);
        onFault(error);
      });
  };
}

function keysOf(written: string | undefined): KeyObject[] {
  return (written ?? '').split(',').map((each) => {
    const x = new RegExp(`^${PUBLIC_KEY_PREFIX}([\\w-]{43})$`).exec(each.trim())?.[1];
    if (!x)
      throw new TypeError(
        `"publicKey" must begin with ${PUBLIC_KEY_PREFIX}, as "counterfoil connectors worker-key" prints it`,
      );
    return createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } });
  });
}

/** The digest of the one body that a good token is for. */
async function signedDigestOf(header: string, keys: KeyObject[], audience: string): Promise<unknown> {
  for (const key of keys) {
    const verified = await jwtVerify(header.replace(/^Bearer /i, ''), key, {
      algorithms: [TOKEN.algorithm],
      typ: TOKEN.type,
      issuer: TOKEN.issuer,
      audience,
      requiredClaims: ['exp'],
      maxTokenAge: TOKEN.lifetimeSeconds,
      clockTolerance: CLOCK_TOLERANCE_SECONDS,
    }).catch(() => undefined);
    if (verified) return verified.payload.body_sha256;
  }
  return undefined;
}

async function bodyOf(request: IncomingMessage): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes <= QUESTION_BYTES_MAX) chunks.push(chunk);
  }
  return bytes <= QUESTION_BYTES_MAX ? Buffer.concat(chunks) : undefined;
}

function questionOf(text: string): Question | undefined {
  try {
    const given = parseJson(text, QUESTION_DEPTH_MAX);
    const isQuestion =
      isJsonObject(given) &&
      given.protocol === PROTOCOL &&
      typeof given.tool === 'string' &&
      isJsonObject(given.arguments) &&
      Array.isArray(given.answers);
    return isQuestion ? (given as unknown as Question) : undefined;
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}
