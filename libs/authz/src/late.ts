import { matchesGlob } from '#libs/cel';
import type { Policy, Tool } from '#libs/contracts';
import { parseRule } from './rule.js';

/** As `matchesGlob`, but a late tool answers only to its own identity. */
export function matchesTool(glob: string, { id, late }: Pick<Tool, 'id' | 'late'>): boolean {
  return late ? glob === id && !glob.includes('*') : matchesGlob(glob, id);
}

/** The identities that policies name, as actions or as resources. */
export function toolsNamedBy(policies: Policy[]): Set<string> {
  const named = policies.flatMap(({ text }) => {
    const parsed = parseRule(text);
    return 'rule' in parsed ? parsed.rule.named : [];
  });
  return new Set(named.filter(({ type }) => type === 'Action' || type === 'Tool').map(({ id }) => id));
}
