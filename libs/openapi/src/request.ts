import {
  type HttpBody,
  type HttpField,
  type HttpOperation,
  type HttpParameter,
  merged,
  oncePer,
  REQUEST_BYTES_MAX,
  type VendorRequest,
} from '#libs/contracts';
import { isJsonObject, type Json, type JsonObject, stringifyJson } from '#libs/json';
import { bytesOf } from './bytes.js';
import { multipartBody, partsOf } from './multipart.js';
import { reachesRival } from './rivals.js';
import {
  encode,
  headerText,
  type Pair,
  pairsOf,
  pathText,
  UnsendableArguments,
  wellFormed,
} from './styles.js';
import { templateOf } from './template.js';

/** For one parameter in the URL or a header. Servers refuse far less. */
const PARAMETER_LENGTH_MAX = 64 * 1024;
const FORM_LENGTH_MAX = 3 * REQUEST_BYTES_MAX;
/** Some servers and proxies decode a slash or a backslash, and drop `;…`, before they resolve dot segments. */
const DOT_SEGMENT = /(^|\/|%2f|%5c)(\.|%2e){1,2}($|\/|%2f|%5c|%3b|;)/i;

const planOf = oncePer((operation: HttpOperation) => {
  const template = templateOf(operation.path);
  const placed = (place: HttpParameter['in']): HttpParameter[] =>
    operation.parameters.filter((each) => each.in === place);
  const query = placed('query');
  return {
    template,
    path: placed('path'),
    query,
    header: placed('header'),
    queryNames: new Set([...template.fixedNames, ...query.map(({ name }) => name)].map(stemOf)),
  };
});
type Plan = ReturnType<typeof planOf>;

/** The request for arguments that fit the tool's schema. Throws `UnsendableArguments` rather than alter one. */
export function buildRequest(operation: HttpOperation, args: JsonObject): VendorRequest {
  const plan = planOf(operation);
  const path = pathOf(plan, args);
  if (operation.rivals && reachesRival(path, operation.rivals))
    throw new UnsendableArguments('path', "has a value that would make this another operation's path");
  const query = queryOf(plan, args);
  const headers = headersOf(plan, args);
  if (operation.accept) headers.accept = operation.accept;
  const { method, server } = operation;
  const request = { method, ...(server && { server }), target: query ? `${path}?${query}` : path, headers };
  if (!operation.body || args.body === undefined) return request;
  const { mediaType, body } = payloadOf(operation.body, args.body);
  headers['content-type'] = mediaType;
  return merged(request, { body });
}

/** A null parameter is left out, as in RFC 6570. */
function valueOf(args: JsonObject, { name, in: place, style, required }: HttpParameter): Json | undefined {
  const group = args[place];
  const value = isJsonObject(group) && Object.hasOwn(group, name) ? group[name] : undefined;
  if (value !== undefined && (value !== null || style === 'json')) return value;
  if (required) throw new UnsendableArguments(`${place}.${name}`, 'needs a value');
  return undefined;
}

function pathOf({ template, path }: Plan, args: JsonObject): string {
  const fill = (name: string): string => {
    const parameter = path.find((each) => each.name === name);
    const value = parameter && valueOf(args, parameter);
    if (!parameter || value === undefined) throw new UnsendableArguments(`path.${name}`, 'needs a value');
    const text = bounded(pathText(parameter, value, `path.${name}`), `path.${name}`);
    if (parameter.slashless && text.includes('%2F'))
      throw new UnsendableArguments(`path.${name}`, 'must not hold "/"');
    return text;
  };
  const segmentOf = (parts: string[]): string => {
    const segment = parts.map((part, at) => (at % 2 ? fill(part) : part)).join('');
    if (parts[1] !== undefined && DOT_SEGMENT.test(segment))
      throw new UnsendableArguments(`path.${parts[1]}`, 'must not be or make the path segment "." or ".."');
    return segment;
  };
  return template.segments.map(segmentOf).join('/');
}

function queryOf({ template, query, queryNames }: Plan, args: JsonObject): string {
  const parts = template.fixedQuery ? [template.fixedQuery] : [];
  const owners = new Map<string, string>();
  for (const parameter of query) {
    const value = valueOf(args, parameter);
    if (value === undefined) continue;
    const argument = `query.${parameter.name}`;
    const pairs = pairsOf(parameter, value, argument);
    // A required filter that vanished could widen the call to everything.
    if (pairs.length === 0 && parameter.required)
      throw new UnsendableArguments(argument, 'must not be empty');
    if (spreads(parameter, value))
      claim(
        pairs.map(([name]) => name),
        parameter.name,
        queryNames,
        owners,
        argument,
      );
    if (pairs.length > 0) parts.push(pairsText(pairs, argument, PARAMETER_LENGTH_MAX));
  }
  return parts.join('&');
}

function headersOf({ header }: Plan, args: JsonObject): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const parameter of header) {
    const value = valueOf(args, parameter);
    if (value === undefined) continue;
    const argument = `header.${parameter.name}`;
    headers[parameter.name.toLowerCase()] = bounded(headerText(parameter, value, argument), argument);
  }
  return headers;
}

function payloadOf(
  { mediaType, encoding = 'json', fields = [], types = [] }: HttpBody,
  value: Json,
): { mediaType: string; body: string | Buffer } {
  switch (encoding) {
    case 'json':
      return { mediaType, body: stringifyJson(value) };
    case 'form':
      return { mediaType, body: formText(fields, value) };
    case 'multipart': {
      const parts = membersOf(fields, value, partsOf, ({ name }) => name);
      const { boundary, body } = multipartBody(parts.flatMap(({ pieces }) => pieces));
      return { mediaType: `${mediaType}; boundary=${boundary}`, body };
    }
    case 'text':
      if (typeof value !== 'string') throw new UnsendableArguments('body', 'must be a string');
      return { mediaType, body: wellFormed(value, 'body') };
    case 'binary': {
      const bytes = bytesOf(value, types, mediaType || undefined, 'body');
      return { mediaType: bytes.mediaType, body: bytes.data };
    }
  }
}

function formText(fields: HttpField[], body: Json): string {
  const parts: string[] = [];
  let room = FORM_LENGTH_MAX;
  for (const { argument, pieces } of membersOf(fields, body, pairsOf, ([name]) => name)) {
    if (pieces.length === 0) continue;
    const text = pairsText(pieces, argument, room);
    room -= text.length;
    parts.push(text);
  }
  return parts.join('&');
}

/** Each member of a form or a multipart body, in the pieces that `split` makes of it. */
function membersOf<Piece>(
  fields: HttpField[],
  body: Json,
  split: (field: HttpField, value: Json, argument: string) => Piece[],
  nameOf: (piece: Piece) => string,
): { argument: string; pieces: Piece[] }[] {
  if (!isJsonObject(body)) throw new UnsendableArguments('body', 'must be an object');
  const declared = new Set(fields.map(({ name }) => stemOf(name)));
  const owners = new Map<string, string>();
  return Object.entries(body).map(([name, value]) => {
    const argument = `body.${name}`;
    const field = fields.find((each) => each.name === name);
    const pieces = split(field ?? { name, style: 'auto', explode: true }, value, argument);
    if (!field) claim([name], undefined, declared, owners, argument);
    else if (spreads(field, value)) claim(pieces.map(nameOf), name, declared, owners, argument);
    return { argument, pieces };
  });
}

/** Whether the caller's own keys become names in the request. */
function spreads({ style, explode }: HttpField, value: Json): boolean {
  return explode && isJsonObject(value) && !['deepObject', 'auto', 'json'].includes(style);
}

// Names that the caller chose must not land on a name that policy would look for somewhere else.
function claim(
  names: string[],
  own: string | undefined,
  declared: Set<string>,
  owners: Map<string, string>,
  argument: string,
): void {
  for (const name of names) {
    const stem = stemOf(name);
    const isDeclared = declared.has(stem) && (own === undefined || stem !== stemOf(own));
    if (isDeclared || (owners.get(stem) ?? argument) !== argument) {
      throw new UnsendableArguments(argument, 'uses a name that the vendor would read as another parameter');
    }
    owners.set(stem, argument);
  }
}

/** The name as the laxest server reads it: `Limit`, `limit[]` and `[limit]` are all `limit`. */
function stemOf(name: string): string {
  return (/[^[\]\s][^[\]]*/.exec(name)?.[0] ?? '').trimEnd().toLowerCase();
}

// Checked as it grows: a long key over a long list is repeated for every item.
function pairsText(pairs: Pair[], argument: string, lengthMax: number): string {
  let text = '';
  for (const [name, value] of pairs) {
    text = bounded(`${text}${text && '&'}${encode(name, argument)}=${value}`, argument, lengthMax);
  }
  return text;
}

function bounded(text: string, argument: string, lengthMax = PARAMETER_LENGTH_MAX): string {
  if (text.length > lengthMax) throw new UnsendableArguments(argument, 'is too long to send');
  return text;
}
