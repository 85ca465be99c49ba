import type { PlanItem, RunView } from '#libs/contracts';
import { Badge, Card, countOf, Facts, Id, labelOf, listOf, Text, Time } from '../ui/index.js';
import { OUTCOMES } from './moments.js';

/** Their ids and rights. The gateway keeps no token that it could show. */
export function Credentials({ runs }: { runs: RunView[] }) {
  return (
    <Card title="Live credentials" flush>
      {runs.length === 0 ? (
        <p className="card-body soft">No worker holds a credential for this case.</p>
      ) : (
        <ul className="entries" aria-label="Live credentials">
          {runs.map(({ id, binding, grants, expiresAt, deadline }) => (
            <li key={id} className="stack tight">
              <strong>{binding}</strong>
              <Facts
                of={{
                  Grants: listOf(grants) || 'None',
                  Expires: <Time at={expiresAt} />,
                  Deadline: <Time at={deadline} />,
                  Id: <Id what={`the id of ${binding}’s credential`}>{id}</Id>,
                }}
              />
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}

function startOf({ start }: PlanItem): string {
  return typeof start === 'object'
    ? `on the signal ${start.signal}`
    : start === 'case'
      ? 'with the case'
      : 'on request';
}

export function Bindings({ items }: { items: PlanItem[] }) {
  return (
    <Card title="Bindings" flush>
      <ul className="entries" aria-label="Bindings">
        {items.map((item) => {
          const { binding, capability, state, outcome, runs } = item;
          return (
            <li key={binding}>
              <div className="row apart">
                <strong>{binding}</strong>
                <Badge tone={state === 'active' ? 'info' : outcome && OUTCOMES[outcome].tone}>
                  {labelOf(outcome ?? state)}
                </Badge>
              </div>
              <p className="soft small">
                <Text>{`${capability}, starts ${startOf(item)}`}</Text>
                {runs.length > 1 && `, ${countOf(runs.length, 'run')}`}
              </p>
            </li>
          );
        })}
      </ul>
    </Card>
  );
}
