import { type HttpOperation, type JsonSchema, type Problem, TOOL_ID_LENGTH_MAX } from '#libs/contracts';
import {
  type Document,
  follow,
  isMapping,
  listOf,
  type Mapping,
  mappingOf,
  quote,
  shorten,
  stringsOf,
  textOf,
  Unusable,
} from './document.js';
import { type Entry, interfaceOf } from './operation.js';
import { parseDocument, type Parsed } from './parse.js';
import { Schemas } from './schemas.js';

export interface ImportedTool {
  /** The `operationId`. */
  name: string;
  description: string;
  tags: string[];
  readOnly: boolean;
  destructive: boolean;
  inputSchema: JsonSchema;
  operation: HttpOperation;
}

export interface SkippedOperation {
  /** In upper case, or `*` for a path whose operations cannot be read at all. */
  method: string;
  path: string;
  reason: string;
  name?: string;
  line?: number;
}

/** `problems` are faults of the whole document. Where there is one, there are no tools. */
export interface ImportedSpec {
  tools: ImportedTool[];
  skipped: SkippedOperation[];
  problems: Problem[];
}

const METHODS = new Set(['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'trace']);
const DESCRIPTION_LENGTH_MAX = 1024;

/** One tool for each path and method of a Swagger 2 or OpenAPI 3 document, in its order. Does no I/O. */
export function importSpec(text: string, file: string): ImportedSpec {
  const parsed = parseDocument(text, file);
  if ('message' in parsed) return { tools: [], skipped: [], problems: [parsed] };
  const document = documentOf(parsed, file);
  if ('message' in document) return { tools: [], skipped: [], problems: [document] };

  const imported: ImportedSpec = { tools: [], skipped: [], problems: [] };
  const toolOf = toolMaker(document);
  const attempt = (method: string, path: string, name: string, step: () => void): void => {
    try {
      step();
    } catch (error) {
      if (!(error instanceof Unusable)) throw error;
      const place = parsed.placeOf('paths', path, method.toLowerCase());
      imported.skipped.push({ method, path, reason: error.message, ...(name && { name }), line: place.line });
    }
  };

  for (const [path, declared] of Object.entries(mappingOf(document.root.paths))) {
    if (path.startsWith('x-')) continue;
    attempt('*', path, '', () => {
      const item = follow(document, declared);
      for (const key of Object.keys(item).filter((each) => METHODS.has(each))) {
        const entry = { method: key.toUpperCase(), path, item, operation: mappingOf(item[key]) };
        attempt(entry.method, path, nameOf(entry.operation), () => imported.tools.push(toolOf(entry)));
      }
    });
  }
  return imported;
}

function documentOf({ root, placeOf }: Parsed, file: string): Document | Problem {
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
  return { root, version };
}

function toolMaker(document: Document): (entry: Entry) => ImportedTool {
  const schemas = new Schemas(document);
  const owners = new Map<string, Entry>();
  let servers = serversOf(document.root.servers);

  return (entry) => {
    const { method, item, operation } = entry;
    const name = nameOf(operation);
    if (!name) throw new Unusable('it has no operationId');
    if (name.length >= TOOL_ID_LENGTH_MAX || /[\p{Cc}\p{Cs}]/u.test(name)) {
      throw new Unusable(
        `its operationId has ${TOOL_ID_LENGTH_MAX} characters or more, or a control character`,
      );
    }
    const owner = owners.get(name);
    if (owner) throw new Unusable(`its operationId is already that of ${owner.method} ${quote(owner.path)}`);
    owners.set(name, entry);
    if (method === 'TRACE') throw new Unusable('a TRACE request would echo the credential');

    const own = serversOf(listOf(operation.servers).length > 0 ? operation.servers : item.servers);
    // Some documents name their one server on every path, and nowhere else.
    if (servers.length === 0 && owners.size === 1) servers = own;
    if (own[0] !== undefined && !own.some((url) => servers.includes(url) || (!url && servers.length === 0))) {
      throw new Unusable(`it is on another server than the document's: ${quote(own[0] || '/')}`);
    }

    return {
      name,
      description: descriptionOf(entry),
      tags: stringsOf(operation.tags),
      readOnly: method === 'GET' || method === 'HEAD',
      destructive: method === 'DELETE' || operation['x-destructive'] === true,
      ...interfaceOf(document, schemas, entry),
    };
  };
}

function nameOf({ operationId }: Mapping): string {
  return typeof operationId === 'number' ? String(operationId) : textOf(operationId);
}

function serversOf(servers: unknown): string[] {
  return listOf(servers).map((server) => textOf(mappingOf(server).url).replace(/\/$/, ''));
}

function descriptionOf({ method, path, item, operation }: Entry): string {
  const summary = textOf(operation.summary ?? item.summary);
  const detail = textOf(operation.description ?? item.description);
  const text = detail.startsWith(summary) ? detail : `${summary}\n\n${detail}`.trim();
  const notice = operation.deprecated === true ? 'Deprecated. ' : '';
  return shorten(notice + (text || `${method} ${path}`), DESCRIPTION_LENGTH_MAX);
}
