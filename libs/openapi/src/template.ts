import { quote, Unusable } from './document.js';

/** A key of `paths`, taken apart. Vendors add a query or a fragment to tell operations on one path apart. */
export interface Template {
  /** Each segment's encoded literal text and parameter names, in turn, starting with text. */
  segments: string[][];
  names: string[];
  /** The names that stand for several segments. */
  spanning: string[];
  fixedQuery: string;
  fixedNames: string[];
  /** The query parameter that each name fills, where the key ends as in `?id={van}`. */
  inQuery: Map<string, string>;
}

/** `{+name}` is RFC 6570's, `{name+}` Amazon's, `{name=shelves/*}` Google's, and `{*name}` that of many routers. */
const SPANNING = /\{(?:[+*]{1,2}([^{}]+)|([^{}=]+)(?:[+*]|=[^{}]*(?:\/|\*\*)[^{}]*))\}/g;

export function templateOf(key: string): Template {
  const spanning: string[] = [];
  const plain = key
    // The parameters say again what `{?name,label}` says.
    .replace(/\{[?&][^{}]*\}/g, '')
    .replace(SPANNING, (_, after?: string, before?: string) => {
      const name = after ?? before ?? '';
      spanning.push(name);
      return `{${name}}`;
    });
  const [, path = '', query = ''] = /^([^?#]*)\??([^#]*)/.exec(plain) ?? [];
  if (!path.startsWith('/') || !key.isWellFormed())
    throw new Unusable('its path does not start with / or is not valid text');
  const segments = path.split('/').map((segment) => {
    if (/^(\.|%2e){1,2}$/i.test(segment)) throw new Unusable(`its path has the segment ${quote(segment)}`);
    return segment.split(/\{([^{}]+)\}/).map((part, at) => (at % 2 ? part : encodeLiteral(part)));
  });

  const inQuery = new Map<string, string>();
  const fixed = query.split('&').filter((pair) => {
    const [, parameter, name] = /^([^={}]+)=\{([^{}]+)\}$/.exec(pair) ?? [];
    if (parameter && name) inQuery.set(name, parameter);
    return !name;
  });
  return {
    segments,
    names: [...new Set(segments.flatMap((parts) => parts.filter((_, at) => at % 2)))],
    spanning,
    fixedQuery: encodeLiteral(fixed.join('&')),
    fixedNames: [...new URLSearchParams(fixed.join('&')).keys()],
    inQuery,
  };
}

function encodeLiteral(text: string): string {
  if (/[{}]/.test(text))
    throw new Unusable(`its path has a brace that marks no path parameter, in ${quote(text)}`);
  return encodeURI(text).replace(/%25(?=[\da-f]{2})/gi, '%');
}
