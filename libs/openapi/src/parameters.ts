import type { HttpParameter } from '#libs/contracts';
import {
  type Document,
  follow,
  listOf,
  type Mapping,
  mappingOf,
  quote,
  textOf,
  Unusable,
} from './document.js';
import { isJson } from './media.js';
import type { Template } from './template.js';

export interface Parameter {
  wire: HttpParameter;
  schema: unknown;
  description: string;
}

const DELIMITED = ['spaceDelimited', 'pipeDelimited', 'tabDelimited'];
/** The first of each is its default. */
const STYLES = {
  path: ['simple', 'label', 'matrix', ...DELIMITED],
  query: ['form', 'deepObject', ...DELIMITED],
  header: ['simple', ...DELIMITED],
} as const;

/** Headers that carry the credential, frame the message, or would make it another operation. */
const WITHHELD_HEADERS = new Set([
  'accept',
  'accept-encoding',
  'authorization',
  'connection',
  'content-encoding',
  'content-length',
  'content-type',
  'cookie',
  'expect',
  'host',
  'http2-settings',
  'keep-alive',
  'proxy-authenticate',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
  'x-http-method',
  'x-http-method-override',
  'x-method-override',
]);

/** The path item's parameters and the operation's, the latter winning, with references followed. */
export function declaredParameters(document: Document, item: Mapping, operation: Mapping): Mapping[] {
  const declared = new Map<string, Mapping>();
  for (const each of [...listOf(item.parameters), ...listOf(operation.parameters)]) {
    const parameter = follow(document, each);
    const name = textOf(parameter.name);
    if (!name || !name.isWellFormed()) throw new Unusable('a parameter has no usable name');
    declared.set(
      `${textOf(parameter.in)} ${parameter.in === 'header' ? name.toLowerCase() : name}`,
      parameter,
    );
  }
  return [...declared.values()];
}

/** The parameters that an agent may fill. A place in the path that nothing declares takes a string. */
export function exposedParameters(declared: Mapping[], template: Template): Parameter[] {
  const undeclared = template.names
    .filter((name) => !declared.some((each) => each.in === 'path' && textOf(each.name) === name))
    .map((name) => ({ name, in: 'path', schema: { type: 'string' } }));
  return [...undeclared, ...declared].filter((each) => isExposed(each, template)).map(parameterOf);
}

function isExposed(parameter: Mapping, template: Template): boolean {
  const name = textOf(parameter.name);
  switch (parameter.in) {
    case 'path':
      return template.names.includes(name);
    case 'query':
      return !template.fixedNames.includes(name);
    case 'header':
      if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new Unusable(`${quote(name)} cannot be a header's name`);
      return !WITHHELD_HEADERS.has(name.toLowerCase());
    case 'cookie':
      return false;
    default:
      throw new Unusable(
        `parameter ${quote(name)} is in ${quote(textOf(parameter.in))}, which is no known place`,
      );
  }
}

function parameterOf(parameter: Mapping): Parameter {
  const name = textOf(parameter.name);
  const place = parameter.in as HttpParameter['in'];
  const [mediaType, content] = Object.entries(mappingOf(parameter.content))[0] ?? [];
  const { style, explode } =
    mediaType && isJson(mediaType) ? { style: 'json', explode: false } : styleOf(name, parameter, place);
  return {
    wire: { name, in: place, style, explode, required: place === 'path' || parameter.required === true },
    schema: parameter.schema ?? mappingOf(content).schema,
    description: textOf(parameter.description),
  };
}

export function styleOf(
  name: string,
  source: Mapping,
  place: HttpParameter['in'],
): { style: string; explode: boolean } {
  const known: readonly string[] = STYLES[place];
  const style = textOf(source.style) || STYLES[place][0];
  if (!known.includes(style))
    throw new Unusable(`${quote(name)} cannot be sent in the style ${quote(style)}`);
  return { style, explode: typeof source.explode === 'boolean' ? source.explode : style === 'form' };
}
