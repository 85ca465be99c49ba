import { Ajv2020 } from 'ajv/dist/2020.js';
import { schemaProblem } from '#libs/arguments';
import { type Connection, type JsonSchema, messageOf, Name, type TrustedWorker } from '#libs/contracts';
import { approximate, isJsonObject } from '#libs/json';
import { writtenSecretsOf, type SecretHolders } from '#libs/route';
import { baseUrlOf } from '../base-url.js';
import { compileConnection } from '../connections.js';
import { TrustedWorkerConnection, WorkerAddress, WorkerTool } from '../schema/trusted-worker.js';
import { type Entered, namesOf, withOverlays } from '../tools.js';
import type { Place } from '../yaml/place.js';
import { draftOf } from '../yaml/shape.js';
import type { CompileTarget } from './target.js';

const WORKERS_MAX = 5;
const ALWAYS_SHOWN = ['link', 'location', 'etag', 'retry-after'];
/** These may hold a credential that the scrubber has never seen. */
const NEVER_SHOWN = /^(set-cookie2?|(proxy-)?(authorization|authentication-info))$/i;

export const compileTrustedWorker: CompileTarget = ({ name, place }) => {
  const { target, tools, trust, ...draft } = draftOf(place, TrustedWorkerConnection);
  const worker = draftOf(place.at('worker'), WorkerAddress);
  const lower = (names: string[] = []): string[] => names.map((each) => each.toLowerCase());
  const url = baseUrlOf(place.at('worker', 'url'), {
    base_url: worker.url,
    allow_private: worker.allow_private,
  });
  if (!worker.allow_private && url.startsWith('http:'))
    place.at('worker', 'url').warn('arguments and answers would cross the network unencrypted; use https://');
  const trustedWorker: TrustedWorker = {
    url: url && worker.url?.endsWith('/') ? `${url}/` : url,
    signingKey: worker.signing_key ?? '',
    allowPrivate: worker.allow_private ?? false,
    reviewer: draft.reviewer ?? '',
    methods: draft.methods ?? [],
    readPosts: draft.read_posts ?? [],
    allowHeaders: lower(draft.allow_headers),
    showHeaders: [...new Set([...ALWAYS_SHOWN, ...lower(draft.show_headers)])],
    mayVerify: trust !== undefined,
  };
  for (const header of place.at('show_headers').texts.filter(({ value }) => NEVER_SHOWN.test(value)))
    header.problem('may hold a credential, so a worker is never shown it');
  if (draft.read_posts && draft.methods?.includes('POST') === false)
    place.at('read_posts').problem('is not used, since "methods" has no POST');

  const connection: Connection = {
    ...compileConnection(name, place, draft),
    target: 'worker',
    tier: 'trusted_worker',
    trustedWorker,
  };
  const entries = place.at('tools');
  const declared = entries.keys.map((key) => declaredTool(connection, key, entries.at(key)));
  const entered = declared.filter((each) => each !== undefined);
  const isUsable = Name.safeParse(name).success && entered.length > 0 && entered.length === declared.length;
  return { connection, tools: isUsable ? withOverlays(connection, place, entered) : undefined };
};

/** A tool is a destructive write until its entry says otherwise. */
function declaredTool(connection: Connection, name: string, entry: Place): Entered | undefined {
  const { description = '' } = draftOf(entry, WorkerTool);
  const inputSchema = inputSchemaOf(entry.at('input'));
  const described = { description, tags: [], readOnly: false, destructive: true };
  return inputSchema && { tool: { ...namesOf(connection, name), ...described, inputSchema }, entry };
}

function inputSchemaOf(place: Place): JsonSchema | undefined {
  if (!isJsonObject(place.value)) return undefined;
  // An argument that the schema does not name is one that no policy can read.
  const schema: JsonSchema = {
    type: 'object',
    additionalProperties: false,
    ...(approximate(place.value) as object),
  };
  const fault =
    schema.type === 'object' ? (strictFaultOf(schema) ?? schemaProblem(schema)) : 'must be of type object';
  if (fault === undefined) return schema;
  place.problem(fault);
  return undefined;
}

/** This schema is the workspace's own, so a misspelt keyword is a mistake and no vendor's habit. */
function strictFaultOf(schema: JsonSchema): string | undefined {
  try {
    new Ajv2020({ strict: false, strictSchema: true, validateFormats: false, logger: false }).compile(schema);
    return undefined;
  } catch (error) {
    const cause = messageOf(error)
      .replace(/^(strict mode|schema is invalid): /, '')
      .replaceAll(/\bdata\//g, '');
    return `is not a JSON Schema of draft 2020-12: ${cause.slice(0, 200).toWellFormed()}`;
  }
}

/** What holds for a workspace's trusted workers together. `section` is its `connections`. */
export function checkTrustedWorkers(section: Place, workspace: SecretHolders): void {
  const { connections } = workspace;
  const others = writtenSecretsOf({
    ...workspace,
    connections: connections.map(({ trustedWorker, ...connection }) => connection),
  });
  const workers = connections.filter(({ trustedWorker }) => trustedWorker);
  for (const [at, { name, trustedWorker }] of workers.entries()) {
    if (at >= WORKERS_MAX)
      section.keyOf(name).problem(`a workspace has at most ${WORKERS_MAX} trusted workers`);
    if (others.includes(trustedWorker?.signingKey ?? ''))
      section
        .at(name, 'worker', 'signing_key')
        .problem('this secret has another use; give the worker a key of its own');
  }
}
