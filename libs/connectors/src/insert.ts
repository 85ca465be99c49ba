import { isDeepStrictEqual } from 'node:util';
import { type Document, isMap, isScalar, parseDocument, stringify } from 'yaml';
import { ConnectorFault } from './connector.js';

type Sections = { connections?: Record<string, unknown> | null } | null;

/** Adds a connection to the text of `workspace.yaml`. Where `connections` is a block, every other byte stays. */
export function withConnection(text: string, name: string, connection: string): string {
  const bom = text.startsWith('\uFEFF') ? '\uFEFF' : '';
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  const body = text.slice(bom.length);
  const document = read(body);
  const before = document.toJS() as Sections;
  if (Object.hasOwn(before?.connections ?? {}, name))
    throw new ConnectorFault(`workspace.yaml already has a connection named ${name}.`);
  const added = read(connection);
  const wanted = { ...before, connections: { ...before?.connections, [name]: added.toJS() as unknown } };
  const isWanted = (candidate: string): boolean => {
    const result = read(candidate);
    return result.errors.length === 0 && isDeepStrictEqual(result.toJS(), wanted);
  };

  const spliced = splice(body, document, name, connection, newline);
  if (isWanted(spliced)) return bom + spliced;
  // A flow mapping takes no block inside it, so the file is laid out again, with its comments.
  if (!isMap(document.get('connections'))) document.set('connections', document.createNode(before?.connections ?? {}));
  document.setIn(['connections', name], added.contents);
  return bom + document.toString({ lineWidth: 0 }).replaceAll('\n', newline);
}

function read(text: string): Document {
  return parseDocument(text, { merge: true, stringKeys: true });
}

function splice(text: string, { contents }: Document, name: string, connection: string, newline: string): string {
  const section = (isMap(contents) ? contents.items : []).find(
    ({ key }) => isScalar(key) && key.value === 'connections',
  );
  const first = isMap(section?.value) ? section.value.items[0]?.key : undefined;
  const firstAt = isScalar(first) ? first.range?.[0] : undefined;
  const indent = ' '.repeat(firstAt === undefined ? 2 : firstAt - text.lastIndexOf('\n', firstAt) - 1);
  const lines = [`${stringify(name).trim()}:`, ...connection.trimEnd().replace(/^/gm, indent).split('\n')];
  const block = lines.map((line) => indent + line + newline).join('');

  const ended = text.endsWith('\n') ? text : text + newline;
  if (!isScalar(section?.key)) return `${ended}${newline}connections:${newline}${block}`;
  // At the top of the section, since comments at its end may belong to what follows.
  const at = ended.indexOf('\n', section.key.range?.[0]) + 1;
  return ended.slice(0, at) + block + ended.slice(at);
}
