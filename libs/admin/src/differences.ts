import { createHash } from 'node:crypto';
import { stringify } from 'yaml';
import type { CompiledWorkspace } from '#libs/contracts';
import { diffOf } from '#libs/lock';

/** The first this many differences have a diff. */
const DIFFS_MAX = 200;
const DIFF_LINES_MAX = 120;

export interface Difference {
  /** Such as `agents support`, or `limits`. */
  name: string;
  kind: 'added' | 'removed' | 'changed';
  diff: string;
}

/** What reviewers most need comes first, as long output is cut. Any other section follows these. */
const FIRST_SECTIONS = ['workspace', 'env', 'policies', 'agents', 'connections'];

/** How two snapshots differ, entry by entry. It is empty only if they are alike. */
export function differencesBetween(
  before: CompiledWorkspace | undefined,
  after: CompiledWorkspace,
): Difference[] {
  const hide = hider();
  const [old, fresh] = [before && shown(before, hide), shown(after, hide)];
  const sections = new Set([...FIRST_SECTIONS, ...Object.keys({ ...old, ...fresh })]);
  sections.delete('tools');
  return [...sections, 'tools']
    .flatMap((section) => pairsOf(section, old?.[section], fresh[section]))
    .filter(([, was, is]) => JSON.stringify(was) !== JSON.stringify(is))
    .map(([name, was, is], index) => {
      const kind = was === undefined ? 'added' : is === undefined ? 'removed' : 'changed';
      // A whole tool is mostly its schemas, which say little to a reviewer.
      const isBrief = index >= DIFFS_MAX || (kind !== 'changed' && name.startsWith('tools '));
      return { name, kind, diff: isBrief ? '' : cut(diffOf(linesOf(was), linesOf(is))) };
    });
}

type Pair = [name: string, before: unknown, after: unknown];

function pairsOf(section: string, before: unknown, after: unknown): Pair[] {
  const [old, fresh] = [byName(before), byName(after)];
  if (!old || !fresh) return [[section, before, after]];
  const names = [...new Set([...old.keys(), ...fresh.keys()])];
  const common = (entries: Map<string, unknown>): string[] =>
    [...entries.keys()].filter((name) => old.has(name) && fresh.has(name));
  return [
    ...names.map((name): Pair => [`${section} ${name}`, old.get(name), fresh.get(name)]),
    // Of models and templates, the first that matches wins.
    [`the order of ${section}`, common(old), common(fresh)],
  ];
}

/** Undefined unless the section is a list whose entries each have a name of their own. */
function byName(section: unknown = []): Map<string, unknown> | undefined {
  if (!Array.isArray(section)) return undefined;
  const entries = section as { id?: string; name?: string; match?: string }[];
  const named = new Map(entries.map((entry) => [entry.id ?? entry.name ?? entry.match ?? '', entry]));
  return named.size === entries.length && !named.has('') ? named : undefined;
}

/** Stands a number in for each value, so that a change shows and the value does not. */
function hider(): (value: string) => string {
  const numbers = new Map<string, number>();
  return (value) => {
    const number = numbers.get(value) ?? numbers.size + 1;
    numbers.set(value, number);
    return `(hidden value ${number})`;
  };
}

// A snapshot holds only the names of secrets, but people put credentials in headers and in webhooks' URLs too.
function shown(
  { format, ...workspace }: CompiledWorkspace,
  hide: (value: string) => string,
): Record<string, unknown> {
  const hidden = (values: Record<string, string>): object =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, hide(value)]));
  return {
    ...workspace,
    connections: workspace.connections.map((each) => ({
      ...each,
      headers: hidden(each.headers),
      auth: each.auth?.scheme === 'oauth2' ? { ...each.auth, params: hidden(each.auth.params) } : each.auth,
      outputDefinitions: digestOf(each.outputDefinitions),
      lock: each.lock && { ...each.lock, tools: digestOf(each.lock.tools) },
    })),
    providers: workspace.providers?.map((each) => ({ ...each, headers: hidden(each.headers) })),
    notices: workspace.notices?.map((each) =>
      each.target === 'webhook' ? { ...each, url: `${new URL(each.url).origin}/${hide(each.url)}` } : each,
    ),
  };
}

function digestOf(bulk: object | undefined): string | undefined {
  return bulk && `sha256:${createHash('sha256').update(JSON.stringify(bulk)).digest('hex').slice(0, 16)}`;
}

function linesOf(value: unknown): string[] {
  return value === undefined
    ? []
    : stringify(value, { lineWidth: 0, aliasDuplicateObjects: false }).trimEnd().split('\n');
}

function cut(diff: string): string {
  const lines = diff.split('\n');
  const over = lines.length - DIFF_LINES_MAX;
  return over > 0 ? [...lines.slice(0, DIFF_LINES_MAX), `  … ${over} more lines`].join('\n') : diff;
}
