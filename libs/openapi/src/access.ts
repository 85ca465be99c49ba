import { type Mapping, listOf, mappingOf, stringsOf, textOf } from './document.js';
import { parseDocument } from './parse.js';

export interface SecurityScheme {
  /** `basic`, `bearer`, `oauth2`, `header` or `query`, or else the document's own word. */
  type: string;
  /** Of the header or query parameter. */
  name?: string;
}

/** How a document says that its API is reached. */
export interface Access {
  server?: string;
  /** Those that the document asks for by default come first. */
  schemes: SecurityScheme[];
}

/** Finds nothing in a document that does not parse; importing it says why. */
export function accessOf(text: string, file: string): Access {
  const parsed = parseDocument(text, file);
  const root = mappingOf('root' in parsed && parsed.root);
  const declared = mappingOf(root.securityDefinitions ?? mappingOf(root.components).securitySchemes);
  const usual = listOf(root.security).flatMap((requirement) => Object.keys(mappingOf(requirement)));
  const names = new Set([...usual.filter((name) => Object.hasOwn(declared, name)), ...Object.keys(declared)]);
  return {
    server: urlsOf(root).find((url) => /^https?:\/\/[^{}]+$/.test(url)),
    schemes: [...names].map((name) => schemeOf(mappingOf(declared[name]))),
  };
}

function urlsOf(root: Mapping): string[] {
  if (textOf(root.host)) {
    const schemes = stringsOf(root.schemes);
    const scheme = schemes.includes('http') && !schemes.includes('https') ? 'http' : 'https';
    return [`${scheme}://${textOf(root.host)}${textOf(root.basePath)}`];
  }
  return listOf(root.servers)
    .map(mappingOf)
    .map(({ url, variables }) =>
      textOf(url).replace(/\{([^{}]*)\}/g, (whole, name: string) => {
        const { default: value } = mappingOf(mappingOf(variables)[name]);
        return typeof value === 'string' || typeof value === 'number' ? String(value) : whole;
      }),
    );
}

function schemeOf({ type, scheme, name, in: place }: Mapping): SecurityScheme {
  if (type === 'apiKey') return { type: textOf(place), name: textOf(name) };
  if (type === 'openIdConnect') return { type: 'oauth2' };
  return { type: textOf(type === 'http' ? scheme : type).toLowerCase() };
}
