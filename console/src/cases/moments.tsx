import { Link } from 'react-router';
import type { CaseEvent, PlanItem, RunOutcome } from '#libs/contracts';
import { stringifyJson } from '#libs/json';
import { usePageLink } from '../api/index.js';
import { type IconName, Json, labelOf, listOf, type Moment, Text, type Tone } from '../ui/index.js';

/** What the events add, each to some types only. */
export interface Happening extends CaseEvent {
  binding?: string;
  intents?: string[];
  outcome?: RunOutcome;
  state?: string;
  reason?: string;
  members?: string[];
  signal?: string;
  subCaseId?: string;
  workItem?: number;
}

export const OUTCOMES: Record<RunOutcome, { label: string; tone: Tone; icon: IconName }> = {
  success: { label: 'succeeded', tone: 'neutral', icon: 'check' },
  failure: { label: 'failed', tone: 'danger', icon: 'cross' },
  decline: { label: 'declined', tone: 'neutral', icon: 'ban' },
  expiry: { label: 'expired', tone: 'warning', icon: 'clock' },
  undeliverable: { label: 'could not be reached', tone: 'danger', icon: 'alert' },
  cancelled: { label: 'was cancelled', tone: 'neutral', icon: 'ban' },
};

function headOf(event: Happening): { title: string; icon?: IconName; tone?: Tone } {
  const { type, binding, outcome, state, signal, members = [], workItem, intent } = event;
  if (type === 'binding_ended' && outcome) {
    const { label, ...look } = OUTCOMES[outcome];
    return { title: `${binding} ${label}`, ...look };
  }
  switch (type) {
    case 'case_opened':
      return { title: 'Case opened', icon: 'case', tone: 'info' };
    case 'case_closed':
      return { title: `Case ${state}`, icon: state === 'cancelled' ? 'ban' : 'check' };
    case 'binding_dispatched':
      return { title: `${binding} started`, icon: 'key', tone: 'info' };
    case 'binding_renewed':
      return { title: `${binding} renewed its credential`, icon: 'refresh' };
    case 'command_delivered':
      return { title: `${binding} took its command`, icon: 'inbox' };
    case 'signalled':
      return { title: `Signal: ${signal}`, icon: 'send' };
    case 'context_written':
      return { title: members.length > 0 ? `Context written: ${listOf(members)}` : 'Context written' };
    case 'read':
      return { title: labelOf((intent ?? type).replaceAll('-', ' ')), icon: 'eye' };
    default:
      return {
        title: labelOf(type).replace('Sub case', 'Sub-case').replace('Work item', `Work item ${workItem}`),
      };
  }
}

/** A worker's own name repeats the case's id, so it goes by its binding. */
function actorOf(by: string, planItems: PlanItem[]): string {
  const item = planItems.find(({ runs }) => runs.some(({ worker }) => worker === by));
  return item
    ? `the worker of ${item.binding}`
    : by === 'gateway'
      ? 'the gateway'
      : by.replace(/^agent:/, '');
}

export function momentOf(event: Happening, planItems: PlanItem[]): Moment {
  const { title, ...look } = headOf(event);
  const { at, by, intents = [], reason, data, subCaseId } = event;
  return {
    ...look,
    at,
    title: <Text>{title}</Text>,
    detail: (
      <>
        <p className="soft">
          By <Text>{actorOf(by, planItems)}</Text>.{intents.length > 0 && ` Granted ${listOf(intents)}.`}{' '}
          {subCaseId && <CaseLink id={subCaseId} />}
        </p>
        {reason && (
          <blockquote>
            <Text lines>{reason}</Text>
          </blockquote>
        )}
        {data !== undefined && data !== null && <Json text={stringifyJson(data)} />}
      </>
    ),
  };
}

export function CaseLink({ id }: { id: string }) {
  return (
    <Link to={usePageLink()(['cases', id])}>
      <code>{id}</code>
    </Link>
  );
}
