import { LRUCache } from 'lru-cache';
import { type Agent, oncePer, type Policy, type Snapshot, type Tool } from '#libs/contracts';
import { actionOf, type Entity, principalOf, resourceOf } from './entities.js';
import { type PolicySet, policySetOf } from './preparsed.js';
import { type Access, type Reads, readsOf } from './reads.js';
import { admits, parseRule, type Rule } from './rule.js';

/** In policies summed over a snapshot's slices, each slice counting as ten more. */
const SLICES_SIZE_MAX = 200_000;

/** The policies whose scope covers one agent's calls to one tool, and all else that such calls share. */
export interface Slice {
  /** Never used again in this process, so it can stand for the slice in a cache key. */
  serial: number;
  set: PolicySet;
  principal: Entity;
  action: Entity;
  resource: Entity;
  accessesByPolicy: Map<string, Access[]>;
  reads: Reads;
}

/** A rule is missing if its policy does not parse. That one joins every slice, and so denies every call. */
export const rulesOf = oncePer(({ policies }: Snapshot): { policy: Policy; rule?: Rule }[] =>
  policies.map((policy) => ({ policy, ...parseRule(policy.text) })),
);

const slicesOf = oncePer<Snapshot, LRUCache<string, Slice>>(
  () => new LRUCache({ maxSize: SLICES_SIZE_MAX, sizeCalculation: ({ set }) => set.policies.length + 10 }),
);
let sliceCount = 0;

export function sliceOf(snapshot: Snapshot, agent: Agent, tool: Tool): Slice {
  const slices = slicesOf(snapshot);
  const key = JSON.stringify([tool.id, agent.name, agent.groups]);
  const known = slices.get(key);
  if (known) return known;

  const [principal, action, resource] = [principalOf(agent), actionOf(tool), resourceOf(snapshot, tool)];
  const covering = rulesOf(snapshot).filter(
    ({ rule }) =>
      !rule ||
      (admits(rule.action, action) && admits(rule.resource, resource) && admits(rule.principal, principal)),
  );
  const accessesByPolicy = new Map(covering.map(({ policy, rule }) => [policy.id, rule?.accesses ?? []]));
  const slice = {
    serial: sliceCount++,
    set: policySetOf(covering.map(({ policy }) => policy)),
    principal,
    action,
    resource,
    accessesByPolicy,
    reads: readsOf([...accessesByPolicy.values()].flat()),
  };
  slices.set(key, slice);
  return slice;
}
