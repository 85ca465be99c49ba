import { LRUCache } from 'lru-cache';
import {
  type Agent,
  type ApprovalRule,
  oncePer,
  type Policy,
  type Snapshot,
  type Tool,
} from '#libs/contracts';
import { approvalRuleOf } from './approval.js';
import type { RecordType } from './argument-type.js';
import { caseTypeOf } from './case-type.js';
import { type Cuts, cutsOf } from './cuts.js';
import { actionOf, type Entity, MODEL_ACTION, modelOf, principalOf, resourceOf } from './entities.js';
import { type PolicySet, policySetOf } from './preparsed.js';
import { type Reads, readsOf } from './reads.js';
import { admits, parseRule, type Rule } from './rule.js';

/** In policies summed over a snapshot's slices, each slice counting as ten more. */
const SLICES_SIZE_MAX = 200_000;
const MODEL_NAME_LENGTH_MAX = 256;

interface Member {
  policy: Policy;
  /** Missing if the policy does not parse. That one joins every slice, and so denies every call. */
  rule?: Rule;
  approval?: ApprovalRule;
}

type Request = Record<'principal' | 'action' | 'resource', Entity> & { caseType: RecordType };

/** The policies whose scope covers one agent's calls to one tool or model, and all else that such calls share. */
export interface Slice extends Request {
  /** Never used again in this process, so it can stand for the slice in a cache key. */
  serial: number;
  set: PolicySet;
  /** By policy id. */
  members: Map<string, Member>;
  reads: Reads;
  cuts: Cuts[];
  /** Absent where no policy looks at the case. */
  caseReads?: Reads;
  readsPrincipal: boolean;
  /** What Cedar is given. Reading the resource's attributes is a third of its work, so unread ones are left out. */
  entities: Entity[];
}

export const rulesOf = oncePer(({ policies }: Snapshot): Member[] =>
  policies.map((policy) => {
    const parsed = parseRule(policy.text);
    if ('errors' in parsed) return { policy };
    return { policy, rule: parsed.rule, approval: approvalRuleOf(policy, parsed.rule) };
  }),
);

const slicesOf = oncePer<Snapshot, LRUCache<string, Slice>>(
  () => new LRUCache({ maxSize: SLICES_SIZE_MAX, sizeCalculation: ({ members }) => members.size + 10 }),
);
let sliceCount = 0;

export function sliceOf(snapshot: Snapshot, agent: Agent, tool: Tool): Slice {
  return sliced(snapshot, agent, `tool ${tool.id}`, () => [actionOf(tool), resourceOf(snapshot, tool)], tool);
}

/** The caller chooses a model's name, so ask `isModelName` first. */
export function modelSliceOf(snapshot: Snapshot, agent: Agent, name: string): Slice {
  return sliced(snapshot, agent, `model ${name}`, () => [MODEL_ACTION, modelOf(name)]);
}

export function isModelName(name: string): boolean {
  return name.length <= MODEL_NAME_LENGTH_MAX && name.isWellFormed();
}

function sliced(
  snapshot: Snapshot,
  agent: Agent,
  target: string,
  entities: () => [Entity, Entity],
  tool?: Tool,
): Slice {
  const slices = slicesOf(snapshot);
  const key = JSON.stringify([target, agent.name, agent.groups, agent.opener?.name]);
  const known = slices.get(key);
  if (known) return known;

  const principal = principalOf(agent);
  const [action, resource] = entities();
  const covering = rulesOf(snapshot).filter(
    ({ rule }) =>
      !rule ||
      (admits(rule.action, action) && admits(rule.resource, resource) && admits(rule.principal, principal)),
  );
  const slice = narrowed(
    { principal, action, resource, caseType: caseTypeOf(snapshot, caseUsesIn(covering), tool) },
    covering,
  );
  slices.set(key, slice);
  return slice;
}

/** A request with just these policies. */
export function narrowed({ principal, action, resource, caseType }: Request, members: Member[]): Slice {
  const caseUses = caseUsesIn(members);
  const accesses = members.flatMap(({ rule }) => rule?.accesses ?? []);
  return {
    serial: sliceCount++,
    set: policySetOf(members.map(({ policy }) => policy)),
    principal,
    action,
    resource,
    members: new Map(members.map((member) => [member.policy.id, member])),
    reads: readsOf(accesses),
    cuts: cutsOf(accesses),
    caseType,
    caseReads: caseUses.length > 0 ? readsOf(caseUses) : undefined,
    readsPrincipal: members.some(({ rule }) => rule?.readsPrincipal),
    entities: [
      principal,
      action,
      members.some(({ rule }) => rule?.mayReadResource) ? resource : { ...resource, attrs: {} },
    ],
  };
}

function caseUsesIn(members: Member[]): Rule['caseUses'] {
  return members.flatMap(({ rule }) => rule?.caseUses ?? []);
}

/** The slices that must each allow a call: the caller's and, for a worker, its opener's unless that says the same. */
export function slicesDeciding(agent: Agent, sliceFor: (agent: Agent) => Slice): [Slice, Slice?] {
  const own = sliceFor(agent);
  if (!agent.opener) return [own];
  const openers = sliceFor(agent.opener);
  return openers.set.digest === own.set.digest && !own.readsPrincipal ? [own] : [own, openers];
}
