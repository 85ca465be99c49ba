import type { HttpField, HttpParameter } from '#libs/contracts';
import {
  type Document,
  follow,
  listOf,
  type Mapping,
  mappingOf,
  quote,
  targetOf,
  textOf,
  Unusable,
} from './document.js';
import { type HeaderRules, isArgumentHeader } from './headers.js';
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

/** The path item's parameters and the operation's, the latter winning, with references followed. */
export function declaredParameters(document: Document, item: Mapping, operation: Mapping): Mapping[] {
  const declared = new Map<string, Mapping>();
  const listed = ({ parameters }: Mapping): unknown[] => {
    const { $ref } = mappingOf(parameters);
    return listOf(typeof $ref === 'string' ? targetOf(document, $ref) : parameters);
  };
  for (const each of [...listed(item), ...listed(operation)]) {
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

/** Leaves out the parameters that only repeat one of the operation's API keys. */
export function withoutKeys(document: Document, operation: Mapping, declared: Mapping[]): Mapping[] {
  const { security, securityDefinitions, components } = document.root;
  const schemes = mappingOf(securityDefinitions ?? mappingOf(components).securitySchemes);
  const placeOf = (each: Mapping): string => `${textOf(each.in)} ${textOf(each.name)}`.toLowerCase();
  const keys = listOf(operation.security ?? security)
    .map((requirement) => Object.keys(mappingOf(requirement)))
    // A connection has one credential, so of two that go together the other must stay an argument.
    .flatMap((names) => (names.length === 1 ? names : []))
    .map((name) => mappingOf(schemes[name]))
    .filter(({ type }) => type === 'apiKey')
    .map(placeOf);
  return declared.filter((each) => !keys.includes(placeOf(each)));
}

/** The parameters that an agent may fill. A place in the path that nothing declares takes a string. */
export function exposedParameters(
  declared: Mapping[],
  template: Template,
  headers: HeaderRules,
): Parameter[] {
  const placed = declared.map((each) => placedIn(template, each));
  const lacking = (place: string, names: string[]): Mapping[] =>
    names
      .filter((name) => !placed.some((each) => each.in === place && textOf(each.name) === name))
      .map((name) => placedIn(template, { name, in: place, required: true, schema: { type: 'string' } }));
  return [...lacking('path', template.names), ...lacking('query', [...template.inQuery.values()]), ...placed]
    .filter((each) => isExposed(each, template, headers))
    .map(parameterOf);
}

/** A path parameter as the template has it, which may be in its query or over several segments. */
function placedIn({ names, spanning, inQuery }: Template, parameter: Mapping): Mapping {
  if (parameter.in !== 'path') return parameter;
  const written = textOf(parameter.name);
  const name = names.includes(written) ? written : written.replace(/^[+*]+|[+*]$|=.*/g, '');
  if (!names.includes(name) && inQuery.has(name))
    return { ...parameter, name: inQuery.get(name), in: 'query', required: true };
  const spans = spanning.includes(name) || parameter['x-ms-skip-url-encoding'] === true;
  return { ...parameter, name, ...(spans && { allowReserved: true }) };
}

function isExposed(parameter: Mapping, template: Template, headers: HeaderRules): boolean {
  const name = textOf(parameter.name);
  switch (parameter.in) {
    case 'path':
      return template.names.includes(name);
    case 'query':
      return !template.fixedNames.includes(name);
    case 'header':
      return isArgumentHeader(name, parameter.required === true, headers);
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
  const style =
    mediaType && isJson(mediaType) ? { style: 'json', explode: false } : styleOf(name, parameter, place);
  return {
    wire: { name, in: place, ...style, required: place === 'path' || parameter.required === true },
    schema: parameter.schema ?? mappingOf(content).schema,
    description: textOf(parameter.description),
  };
}

export function styleOf(name: string, source: Mapping, place: HttpParameter['in']): Omit<HttpField, 'name'> {
  const known: readonly string[] = STYLES[place];
  const written = textOf(source.style);
  // Documents mix up `form` and `simple`, which both join with commas.
  const isMixedUp = !known.includes(written) && ['form', 'simple', 'commaDelimited'].includes(written);
  const style = !written || isMixedUp ? STYLES[place][0] : written;
  if (!known.includes(style))
    throw new Unusable(`${quote(name)} cannot be sent in the style ${quote(style)}`);
  return {
    style,
    explode: typeof source.explode === 'boolean' ? source.explode : style === 'form' && !isMixedUp,
    ...(source.allowReserved === true && place !== 'header' && { reserved: true }),
  };
}
