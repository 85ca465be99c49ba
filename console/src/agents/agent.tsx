import { Link, useParams } from 'react-router';
import type { AgentView } from '#libs/contracts';
import { usePageLink, useRead } from '../api/index.js';
import { BudgetUse, Figures, Usd } from '../money/index.js';
import { Card, Facts, Loaded, Page, Text } from '../ui/index.js';
import { Keys } from './keys.js';
import { Names } from './names.js';
import { NewKey } from './new-key.js';

const EVERY_MS = 10_000;

export function AgentPage() {
  const { name = '' } = useParams();
  const link = usePageLink();
  const found = useRead<AgentView>(['agents', name], { everyMs: EVERY_MS });
  const actions = found.data && (
    <>
      <Link className="button" to={link(['receipts'], { agent: name })}>
        Receipts
      </Link>
      <Link className="button" to={link(['spend'], { agent: name })}>
        Spend
      </Link>
      <NewKey agent={name} />
    </>
  );
  return (
    <Page title={name} back={{ to: link(['agents']), label: 'Agents and keys' }} actions={actions}>
      <Loaded query={found}>
        {(agent) => (
          <>
            <Standing agent={agent} />
            <Terms agent={agent} />
            <Keys key={name} agent={name} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Standing({
  agent: { spentMicroUsd, reservedMicroUsd, budgetMicroUsd, liveKeys },
}: {
  agent: AgentView;
}) {
  return (
    <Figures
      of={[
        {
          label: 'Spent this month',
          value: <Usd of={spentMicroUsd} />,
          note: <BudgetUse spent={spentMicroUsd} budget={budgetMicroUsd} />,
        },
        { label: 'Reserved', value: <Usd of={reservedMicroUsd} />, note: 'For calls under way' },
        { label: 'Live keys', value: liveKeys },
      ]}
    />
  );
}

function Terms({ agent }: { agent: AgentView }) {
  const { person, owner, template, groups, tools, models, keyBudgetMicroUsd } = agent;
  return (
    <Card title="Terms">
      <Facts
        of={{
          Person: person && <Text>{person}</Text>,
          Owner: owner,
          Template: template,
          Groups: <Names of={groups} />,
          Tools: <Names of={tools} />,
          Models: <Names of={models} />,
          'Budget of each key': keyBudgetMicroUsd !== undefined && <Usd of={keyBudgetMicroUsd} />,
          'Requests a minute': agent.requestsPerMinute?.toLocaleString('en'),
          'Tokens a minute': agent.tokensPerMinute?.toLocaleString('en'),
        }}
      />
    </Card>
  );
}
