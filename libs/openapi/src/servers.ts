import { allowsOrigin, type Connection } from '#libs/contracts';
import { type Document, listOf, mappingOf, quote, textOf, Unusable } from './document.js';
import type { Entry } from './entries.js';

/** Stands for the host of a document that names none. */
const NOWHERE = 'https://document.invalid';
const CHOICES_MAX = 64;

type Reach = Pick<Connection, 'baseUrl' | 'hosts'>;

/**
 * Says where each operation is sent: undefined for `base_url`, which stands for the document's own server, or else
 * a URL that the connection's hosts allow.
 */
export function serverChooser(
  document: Document,
  entries: Entry[],
  baseUrl = '',
): (entry: Entry, hosts: string[]) => string | undefined {
  const main = mainServersOf(document, entries, baseUrl);
  const base = new URL(baseUrl || (main[0] ?? NOWHERE));

  // The same host under another path, such as /v2 beside /v1, moves with `base_url`.
  const moved = (url: string): string => {
    const { origin } = new URL(url);
    const home = main.find((each) => new URL(each).origin === origin);
    if (!home && origin !== NOWHERE) return url;
    const homePath = (home ?? main[0] ?? NOWHERE).replace(/^\w+:\/\/[^/]+/, '');
    const prefix = plain(base).endsWith(homePath)
      ? plain(base).slice(0, plain(base).length - homePath.length)
      : base.origin;
    return prefix + url.slice(origin.length);
  };

  return (entry, hosts) => {
    const declared = ownServersOf(entry);
    const own = urlsOf(declared);
    if (declared.length === 0 || own.some((url) => main.includes(url))) return undefined;
    const reach: Reach = { baseUrl: plain(base), hosts };
    const choices = own.map(moved);
    const server = choices.find((url) => allowsOrigin(reach, new URL(url).origin));
    if (server) return server === reach.baseUrl ? undefined : server;
    if (choices[0] === undefined) {
      const written = quote(textOf(mappingOf(declared[0]).url));
      throw new Unusable(`it is on another server, ${written}, which is not a whole http:// or https:// URL`);
    }
    const host = new URL(choices[0]).origin;
    throw new Unusable(`it is on another server, ${quote(host)}, which is not among the hosts`, { host });
  };
}

function ownServersOf({ operation, item }: Entry): unknown[] {
  return listOf(listOf(operation.servers).length > 0 ? operation.servers : item.servers);
}

function mainServersOf({ root }: Document, entries: Entry[], baseUrl: string): string[] {
  if (listOf(root.servers).length > 0) return urlsOf(listOf(root.servers));
  // Some documents name a server on every path, and nowhere else.
  const named = entries.filter(({ fault }) => !fault).map((entry) => urlsOf(ownServersOf(entry)));
  if (named.some((urls) => urls.length === 0)) return [NOWHERE];
  const counts = new Map<string, number>();
  for (const url of named.flat()) counts.set(url, (counts.get(url) ?? 0) + 1);
  const [commonest] = [...counts].sort((a, b) => b[1] - a[1]);
  return [counts.has(baseUrl) ? baseUrl : (commonest?.[0] ?? NOWHERE)];
}

/** Each server's URL with the defaults of its variables, then with their other values. */
function urlsOf(servers: unknown[]): string[] {
  return servers.flatMap((server) => {
    const { url, variables } = mappingOf(server);
    let spellings = [textOf(url)];
    for (const [name, variable] of Object.entries(mappingOf(variables))) {
      const { default: first, enum: others } = mappingOf(variable);
      const values = [first, ...listOf(others)].filter((each) => /^(string|number)$/.test(typeof each));
      spellings = [...new Set(values.map(String))]
        .slice(0, CHOICES_MAX)
        .flatMap((value) => spellings.map((each) => each.split(`{${name}}`).join(value).slice(0, 2048)))
        .slice(0, CHOICES_MAX);
    }
    return spellings
      .filter((each) => !/[{}*]/.test(each) && URL.canParse(each, NOWHERE))
      .map((each) => new URL(each, NOWHERE))
      .filter(({ protocol }) => protocol === 'https:' || protocol === 'http:')
      .map(plain);
  });
}

function plain({ origin, pathname }: URL): string {
  return origin + pathname.replace(/\/+$/, '');
}
