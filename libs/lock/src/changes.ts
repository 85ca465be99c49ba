import { createHash } from 'node:crypto';
import type { LockedTool, ToolChange, UpstreamTool } from '#libs/contracts';
import { type Json, stableJson } from '#libs/json';
import { diffOf } from './diff.js';
import { byName } from './listing.js';
import { textOf } from './text.js';

/** A tool in the lock file's spelling. */
export function entryOf(tool: UpstreamTool): Record<string, unknown> {
  const { name, title, description, annotations, inputSchema, outputSchema } = tool;
  return { name, title, description, annotations, input_schema: inputSchema, output_schema: outputSchema };
}

/** The same whatever the order of keys. */
export function digestOf(tool: UpstreamTool): string {
  const hash = createHash('sha256').update(stableJson(entryOf(tool) as Json));
  return `sha256:${hash.digest('hex')}`;
}

/** How what is listed now differs from what was locked, in order of name. */
export function changesBetween(locked: LockedTool[], listed: UpstreamTool[]): ToolChange[] {
  const before = new Map(locked.map((tool) => [tool.name, tool]));
  const names = new Set(listed.map(({ name }) => name));
  const change = (name: string, kind: ToolChange['kind'], old?: UpstreamTool, fresh?: UpstreamTool) => ({
    name,
    kind,
    diff: diffOf(linesOf(old), linesOf(fresh)),
  });
  return [
    ...listed.flatMap((tool) => {
      const old = before.get(tool.name);
      return old?.digest === digestOf(tool) ? [] : change(tool.name, old ? 'changed' : 'added', old, tool);
    }),
    ...locked.filter(({ name }) => !names.has(name)).map((tool) => change(tool.name, 'removed', tool)),
  ].sort(byName);
}

function linesOf(tool: UpstreamTool | undefined): string[] {
  return tool ? textOf(entryOf(tool)).trimEnd().split('\n') : [];
}
