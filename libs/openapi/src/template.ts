import { quote, Unusable } from './document.js';

/** A key of `paths`, taken apart. Vendors add a query or a fragment to tell operations on one path apart. */
export interface Template {
  /** Each segment's encoded literal text and parameter names, in turn, starting with text. */
  segments: string[][];
  names: string[];
  fixedQuery: string;
  fixedNames: string[];
}

export function templateOf(key: string): Template {
  const [, path = '', query = ''] = /^([^?#]*)\??([^#]*)/.exec(key) ?? [];
  if (!path.startsWith('/') || !key.isWellFormed())
    throw new Unusable('its path does not start with / or is not valid text');
  const segments = path.split('/').map((segment) => {
    if (/^(\.|%2e){1,2}$/i.test(segment)) throw new Unusable(`its path has the segment ${quote(segment)}`);
    return segment.split(/\{([^{}]+)\}/).map((part, at) => (at % 2 ? part : encodeLiteral(part)));
  });
  return {
    segments,
    names: [...new Set(segments.flatMap((parts) => parts.filter((_, at) => at % 2)))],
    fixedQuery: encodeLiteral(query),
    fixedNames: [...new URLSearchParams(query).keys()],
  };
}

function encodeLiteral(text: string): string {
  if (/[{}]/.test(text))
    throw new Unusable(`its path has a brace that marks no path parameter, in ${quote(text)}`);
  return encodeURI(text).replace(/%25(?=[\da-f]{2})/gi, '%');
}
