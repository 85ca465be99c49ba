import type { ExactNumber } from '#libs/json';
import type { VendorAnswer } from './protocol.js';
import { ToolError } from './sequence.js';

type Part = string | number | ExactNumber;

/** A template tag that encodes each value, so that none can change the URL's shape. A list is several segments. */
export function url(literals: TemplateStringsArray, ...values: (Part | Part[])[]): string {
  return values.reduce<string>((built, value, at) => {
    const parts = [value].flat().map(String);
    if (!built.includes('?') && parts.some((part) => part === '' || /(^|[/\\])\.\.?($|[/\\;])/.test(part)))
      throw new ToolError('A value in a path may not be empty, "." or "..".');
    return (
      built +
      parts.map((part) => encodeURIComponent(part.toWellFormed())).join('/') +
      (literals[at + 1] ?? '')
    );
  }, literals[0] ?? '');
}

/** The address of the next page, from a `Link` header. */
export function nextPageOf({ headers }: VendorAnswer): string | undefined {
  const links = [...(headers.link ?? '').matchAll(/<([^<>]*)>([^<]*)/g)];
  return links.find(([, , rest = '']) =>
    /;\s*rel\s*=\s*(next|"([^"]* )?next( [^"]*)?")\s*([;,]|$)/i.test(rest),
  )?.[1];
}
