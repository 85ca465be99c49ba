import { posix } from 'node:path';
import { unescape } from 'node:querystring';
import { formatProblem } from '#libs/contracts';
import { type Document, type Mapping, mappingsIn, quote, Unusable } from './document.js';
import { parseDocument } from './parse.js';

/** Gives a file that the document refers to, or why not. Its path is spelt as the document's own is. */
export type ReadFile = (path: string) => { text: string } | { fault: string };

/** A scheme, a drive or a leading slash. */
const NOT_RELATIVE = /^([a-z][\w+.-]*:|[/\\])/i;
/** Spares most documents a second parse. Before a brace, `$ref` is the name of a property. */
const MAY_NAME_FILE = /\$ref["']?\s*:(?!\s*\{|\s*([>|][-+]?\s*)?["']?(#|https?:))/;

/** The files that one file of a document refers to, by paths spelt as `file` is. */
export function filesNamedIn(text: string, file: string): string[] {
  const parsed = MAY_NAME_FILE.test(text) ? parseDocument(text, file) : undefined;
  if (!parsed || 'message' in parsed) return [];
  const addresses = referrersIn(parsed.root).map(({ $ref }) => $ref.replace(/#.*/s, ''));
  const local = addresses.filter((address) => address && !NOT_RELATIVE.test(address));
  return [...new Set(local.map((address) => pathOf(file, address)))];
}

/** Opens each file when it is first needed, so a broken one costs only the operations that use it. */
export function fileOpener(root: unknown, file: string, read: ReadFile): Document['fileAt'] {
  const opened = new Map<string, unknown>([[posix.normalize(file), root]]);

  const open = (path: string, address: string): unknown => {
    const source = read(path);
    if ('fault' in source) return new Unusable(`$ref ${quote(address)} cannot be read: ${source.fault}`);
    const parsed = parseDocument(source.text, path);
    if ('message' in parsed) return new Unusable(`it needs a file with a fault: ${formatProblem(parsed)}`);
    // From here on, every reference means the same wherever it stands.
    for (const referrer of referrersIn(parsed.root)) referrer.$ref = rebased(referrer.$ref, address);
    return parsed.root;
  };

  return (address) => {
    if (NOT_RELATIVE.test(address))
      throw new Unusable(`$ref ${quote(address)} is not a relative path, and is not fetched`);
    const path = pathOf(file, address);
    if (!opened.has(path)) opened.set(path, open(path, address));
    const content = opened.get(path);
    if (content instanceof Unusable) throw content;
    return content;
  };
}

function pathOf(from: string, address: string): string {
  return posix.join(posix.dirname(from), unescape(address).replaceAll('\\', '/'));
}

/** A reference in the file at `from`, as the main file would write it. */
function rebased(ref: string, from: string): string {
  if (NOT_RELATIVE.test(ref)) return ref;
  const address = ref.replace(/#.*/s, '');
  const folder = posix.dirname(from.replaceAll('\\', '/'));
  return (address ? posix.join(folder, address) : from) + ref.slice(address.length);
}

function referrersIn(root: unknown): (Mapping & { $ref: string })[] {
  return mappingsIn(root).filter((each): each is Mapping & { $ref: string } => typeof each.$ref === 'string');
}
