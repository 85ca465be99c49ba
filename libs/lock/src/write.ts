import { Document, isSeq, parseDocument, type YAMLMap, YAMLSeq } from 'yaml';
import type { LockedTool, UpstreamTool } from '#libs/contracts';
import { digestOf, entryOf } from './changes.js';
import { printed } from './text.js';

const PREFACE = ` Written by "counterfoil connectors introspect". Calls use only what is here.
 Review each tool, and set treat_as to read, write or destructive. The server's own annotations count for nothing.
 Your edits and comments are kept for as long as the server lists that tool unchanged.`;

/** A valid lock file, and its tools in the order written. */
interface Previous {
  text: string;
  tools: LockedTool[];
}

/** The lock file for `listed`. A tool that has changed loses its review, and one that `previous` lacks is late. */
export function writeLock(listed: UpstreamTool[], previous?: Previous): string {
  const document: Document = previous
    ? parseDocument(previous.text, { uniqueKeys: false, stringKeys: true })
    : Object.assign(new Document({ version: 1 }), { commentBefore: PREFACE });
  const written = document.get('tools');
  const nodes = (isSeq(written) ? written.items : []) as YAMLMap[];
  // The parser gives the list the comment above its first item.
  if (isSeq(written) && nodes[0]) nodes[0].commentBefore ??= written.commentBefore;
  const before = new Map(previous?.tools.map(({ name, digest }, at) => [name, { digest, node: nodes[at] }]));

  const tools = new YAMLSeq();
  tools.items = listed.map((tool, at) => {
    const [digest, old] = [digestOf(tool), before.get(tool.name)];
    const late = (old ? old.node?.get('late') === true : previous !== undefined) || undefined;
    const entry = { name: tool.name, treat_as: 'destructive', late, digest, ...entryOf(tool) };
    const kept = old?.digest === digest ? old.node : undefined;
    const node = kept ?? document.createNode(entry, { aliasDuplicateObjects: false });
    return Object.assign(node, { spaceBefore: at > 0 });
  });
  document.set('tools', tools);
  return printed(document);
}
