import { type CaseRecord, Refusal, type WorkItem } from '#libs/contracts';
import type { Json } from '#libs/json';
import { boundedText } from './context.js';
import { DATA_BYTES_MAX, WORK_ITEMS_MAX } from './limits.js';
import { type Actor, liveRun, logChange, mustTakeChanges, type Turn } from './turn.js';

export function stateOfItem(record: CaseRecord, item: WorkItem, now: number): 'open' | 'claimed' | 'done' {
  if (item.done) return 'done';
  const { claim } = item;
  return claim && (!claim.runId || liveRun(record, claim.runId, now)) ? 'claimed' : 'open';
}

export function addWorkItem(turn: Turn, actor: Actor, title: string, data: Json = null): WorkItem {
  mustTakeChanges(turn);
  const { workItems } = turn.record;
  if (workItems.length >= WORK_ITEMS_MAX)
    throw new Refusal('conflict', `A case can have ${WORK_ITEMS_MAX} work items, and no more.`);
  const item = { id: workItems.length + 1, title };
  turn.itemTexts.push({ id: item.id, data: boundedText("work item's data", data, DATA_BYTES_MAX) });
  workItems.push(item);
  logChange(turn, actor, 'work_item_added', { workItem: item.id });
  return item;
}

/** One claimant at a time. Claiming what one holds changes nothing. */
export function claimWorkItem(turn: Turn, actor: Actor, id: string): WorkItem {
  const { item, state, isOwn } = lookUp(turn, actor, id);
  if (isOwn) return item;
  if (state !== 'open') throw new Refusal('conflict', `Work item ${item.id} is ${state} already.`);
  item.claim = { by: actor.by, runId: actor.runId };
  logChange(turn, actor, 'work_item_claimed', { workItem: item.id });
  return item;
}

export function releaseWorkItem(turn: Turn, actor: Actor, id: string): WorkItem {
  const item = ownItem(turn, actor, id);
  item.claim = undefined;
  logChange(turn, actor, 'work_item_released', { workItem: item.id });
  return item;
}

export function completeWorkItem(turn: Turn, actor: Actor, id: string, result: Json = null): WorkItem {
  const item = ownItem(turn, actor, id);
  turn.itemTexts.push({ id: item.id, result: boundedText("work item's result", result, DATA_BYTES_MAX) });
  item.done = true;
  logChange(turn, actor, 'work_item_completed', { workItem: item.id });
  return item;
}

function ownItem(turn: Turn, actor: Actor, id: string): WorkItem {
  const { item, isOwn } = lookUp(turn, actor, id);
  if (!isOwn) throw new Refusal('conflict', `You hold no claim on work item ${item.id}.`);
  return item;
}

function lookUp(turn: Turn, { by, runId }: Actor, id: string) {
  const item = turn.record.workItems.find((each) => String(each.id) === id);
  if (!item) throw new Refusal('not_found', 'This case has no such work item.');
  mustTakeChanges(turn);
  const state = stateOfItem(turn.record, item, turn.now);
  return { item, state, isOwn: state === 'claimed' && item.claim?.by === by && item.claim.runId === runId };
}
