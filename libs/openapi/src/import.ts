import {
  type BodyEncoding,
  type Connection,
  type HttpOperation,
  type JsonSchema,
  type Problem,
  TOOL_ID_LENGTH_MAX,
} from '#libs/contracts';
import {
  type Document,
  isMapping,
  mappingOf,
  quote,
  shorten,
  stringsOf,
  textOf,
  Unusable,
} from './document.js';
import { entriesOf, type Entry } from './entries.js';
import { fileOpener, type ReadFile } from './files.js';
import { type Mend, overlayFor, suggestedName } from './mend.js';
import { interfaceOf } from './operation.js';
import { Outputs } from './output.js';
import { parseDocument, type Parsed } from './parse.js';
import { rivalFinder } from './rivals.js';
import { Schemas } from './schemas.js';
import { serverChooser } from './servers.js';

export interface ImportedTool {
  /** The overlay's name for it, or else its `operationId`. */
  name: string;
  operationId?: string;
  description: string;
  tags: string[];
  readOnly: boolean;
  destructive: boolean;
  inputSchema: JsonSchema;
  operation: HttpOperation;
  outputSchemas?: Record<string, JsonSchema>;
}

export interface SkippedOperation {
  /** In upper case, or `*` for a path whose operations cannot be read at all. */
  method: string;
  path: string;
  reason: string;
  /** What to put under the connection so that it is imported, where anything would do. One key a line. */
  overlay?: string;
  name?: string;
  operationId?: string;
  line?: number;
}

/** `problems` are faults of the whole document. Where there is one, there are no tools. */
export interface ImportedSpec {
  tools: ImportedTool[];
  skipped: SkippedOperation[];
  problems: Problem[];
  /** What the tools' output schemas refer to. */
  outputDefinitions?: JsonSchema[];
}

/** What an overlay must say before a tool is made. An operation that is left out is not listed as skipped. */
export interface OperationOverlay {
  name?: string;
  bodyEncoding?: BodyEncoding;
  leftOut?: boolean;
}

export interface ImportOptions {
  /** With no `baseUrl`, the document's own server is taken for it. */
  connection?: Partial<Pick<Connection, 'baseUrl' | 'hosts' | 'headers'>>;
  /** The declared headers that may be arguments: names, and prefixes that end in `*`. */
  allowHeaders?: string[];
  /** Called once for each operation, in order. */
  overlayOf?: (operation: {
    operationId?: string;
    method: string;
    path: string;
    tags: string[];
  }) => OperationOverlay | undefined;
}

const DESCRIPTION_LENGTH_MAX = 1024;
const MENDS_MAX = 16;

/** One tool for each path and method of a Swagger 2 or OpenAPI 3 document in one file, in its order. */
export function importSpec(text: string, file: string, options?: ImportOptions): ImportedSpec {
  return importerOf(text, file, () => ({ fault: 'there is no such file' }))(options);
}

/** Parses once, for any number of connections. Does no I/O of its own. */
export function importerOf(
  text: string,
  file: string,
  read: ReadFile,
): (options?: ImportOptions) => ImportedSpec {
  const parsed = parseDocument(text, file);
  if ('message' in parsed) return () => ({ tools: [], skipped: [], problems: [parsed] });
  const document = documentOf(parsed, file, read);
  if ('message' in document) return () => ({ tools: [], skipped: [], problems: [document] });
  const entries = entriesOf(document);
  const schemas = new Schemas(document);

  return (options = {}) => {
    const imported: ImportedSpec = { tools: [], skipped: [], problems: [] };
    const toolOf = toolMaker(document, schemas, entries, options);
    const outputs = new Outputs(document);
    for (const entry of entries) {
      const { method, path, operationId, operation } = entry;
      const overlay = options.overlayOf?.({ operationId, method, path, tags: stringsOf(operation.tags) });
      if (overlay?.leftOut) continue;
      const made = mended((mend) => toolOf(entry, { ...overlay, ...mend }));
      if (!('reason' in made)) {
        const outputSchemas = outputs.schemasOf(entry);
        imported.tools.push({ ...made, ...(outputSchemas && { outputSchemas }) });
        continue;
      }
      const { reason, mend } = made;
      const name = overlay?.name ?? operationId;
      const isUnique = (id: string): boolean =>
        entries.every((each) => each === entry || each.operationId !== id);
      const key =
        mend && operationId && !mend.name && isUnique(operationId) ? operationId : `${method} ${path}`;
      imported.skipped.push({
        method,
        path,
        reason,
        ...(mend && { overlay: overlayFor(key, mend) }),
        ...(name && { name }),
        ...(operationId && { operationId }),
        line: parsed.placeOf('paths', path, method.toLowerCase()).line,
      });
    }
    return outputs.definitions.length > 0
      ? { ...imported, outputDefinitions: outputs.definitions }
      : imported;
  };
}

/** The tool, or why there is none. A mend is offered only once it has been seen to give a tool. */
function mended(make: (mend: Mend) => ImportedTool): ImportedTool | { reason: string; mend?: Mend } {
  const reasons = new Set<string>();
  let mend: Mend = {};
  for (let tries = 0; tries < MENDS_MAX; tries++) {
    try {
      const tool = make(mend);
      return tries === 0 ? tool : { reason: [...reasons].join('; '), mend };
    } catch (error) {
      if (!(error instanceof Unusable)) throw error;
      reasons.add(error.message);
      if (!error.mend) break;
      mend = { ...mend, ...error.mend };
    }
  }
  return { reason: [...reasons].join('; ') };
}

function documentOf({ root, placeOf }: Parsed, file: string, read: ReadFile): Document | Problem {
  const problem = (key: string, message: string): Problem => ({ file, ...placeOf(key), message });
  const key = isMapping(root) && 'swagger' in root ? 'swagger' : 'openapi';
  const declared = mappingOf(root)[key];
  if (!isMapping(root) || (typeof declared !== 'string' && typeof declared !== 'number')) {
    return problem(key, 'not an OpenAPI document: it has no "openapi" or "swagger" version');
  }
  // Unquoted, `2.0` and `3.0` are read as the numbers 2 and 3.
  const spelt = typeof declared === 'number' ? declared.toFixed(1) : declared;
  const version = (['2.0', '3.0', '3.1'] as const).find((each) => `${spelt}.`.startsWith(`${each}.`));
  if (!version)
    return problem(key, `version ${quote(spelt)} is not supported: use Swagger 2.0, or OpenAPI 3.0 or 3.1`);
  if (!isMapping(root.paths ?? (version === '3.1' ? {} : undefined))) {
    return problem('paths', '"paths" must be a mapping from each path to its operations');
  }
  return { root, version, fileAt: fileOpener(root, file, read) };
}

function toolMaker(
  document: Document,
  schemas: Schemas,
  entries: Entry[],
  { connection: { baseUrl, hosts = [], headers = {} } = {}, allowHeaders = ['*'] }: ImportOptions,
): (entry: Entry, settings: Mend) => ImportedTool {
  const claimName = nameKeeper(entries);
  const serverOf = serverChooser(document, entries, baseUrl);
  const rivalsOf = rivalFinder(entries);

  return (entry, settings) => {
    const { method, operationId, fault } = entry;
    if (fault) throw new Unusable(fault);
    const name = claimName(entry, settings.name ?? operationId);
    if (method === 'TRACE') throw new Unusable('a TRACE request would echo the credential');
    const server = serverOf(entry, hosts.concat(settings.host ?? []));
    const allowed = (settings.allowHeaders ?? allowHeaders).map((each) => each.toLowerCase());
    const { inputSchema, operation } = interfaceOf(document, schemas, entry, {
      headers: { allowed, fixed: Object.keys(headers) },
      bodyEncoding: settings.bodyEncoding,
    });
    const rivals = rivalsOf(operation);
    const destructive = isDestructive(entry);
    return {
      name,
      ...(operationId && { operationId }),
      description: descriptionOf(entry),
      tags: stringsOf(entry.operation.tags),
      readOnly: !destructive && (method === 'GET' || method === 'HEAD'),
      destructive,
      inputSchema,
      operation: { ...operation, ...(server && { server }), ...(rivals.length > 0 && { rivals }) },
    };
  };
}

/** The first operation to ask for a name keeps it, even if it is skipped: mending it must not rename another. */
function nameKeeper(entries: Entry[]): (entry: Entry, name: string | undefined) => string {
  const owners = new Map<string, Entry>();
  const suggested = new Map<Entry, string>();
  const taken = new Set(entries.map(({ operationId }) => operationId));
  return (entry, name) => {
    const refusal = (reason: string): Unusable => {
      const free = suggestedName(entry.method, entry.path, (each) => taken.has(each) || owners.has(each));
      taken.add(free);
      suggested.set(entry, free);
      return new Unusable(reason, { name: free });
    };
    if (!name) throw refusal('it has no operationId');
    // It is only being tried, and an overlay may yet give it to a later operation.
    if (suggested.get(entry) === name) return name;
    const what = name === entry.operationId ? 'operationId' : 'name';
    if (name.length >= TOOL_ID_LENGTH_MAX || /[\p{Cc}\p{Cs}]/u.test(name))
      throw refusal(`its ${what} has ${TOOL_ID_LENGTH_MAX} characters or more, or a control character`);
    const owner = owners.get(name) ?? entry;
    if (owner !== entry) throw refusal(`its ${what} is already that of ${owner.method} ${quote(owner.path)}`);
    owners.set(name, entry);
    return name;
  };
}

// A document may mark an operation as destructive, but never as safe.
function isDestructive({ method, operation }: Entry): boolean {
  const hints = [operation['x-mcp'], mappingOf(operation['x-mcp']).annotations, operation['x-speakeasy-mcp']];
  return (
    method === 'DELETE' ||
    operation['x-destructive'] === true ||
    hints.some((each) => mappingOf(each).destructiveHint === true)
  );
}

function descriptionOf({ method, path, item, operation }: Entry): string {
  const summary = textOf(operation.summary ?? item.summary);
  const detail = textOf(operation.description ?? item.description);
  const text = detail.startsWith(summary) ? detail : `${summary}\n\n${detail}`.trim();
  const notice = operation.deprecated === true ? 'Deprecated. ' : '';
  return shorten(notice + (text || `${method} ${path}`), DESCRIPTION_LENGTH_MAX);
}
