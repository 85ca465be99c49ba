import type { ConnectionHealth, ConnectionView, ToolChange } from '#libs/contracts';
import { useRead, useRole, useSend } from '../api/index.js';
import {
  Badge,
  Button,
  Card,
  countOf,
  Empty,
  labelOf,
  Loaded,
  Notice,
  Refused,
  Text,
  Time,
} from '../ui/index.js';

type Standing = NonNullable<ConnectionHealth['drift']>;
type Report = Omit<Standing, 'changes'> & { fault?: string; changes: ToolChange[] };

const EVERY_MS = 10_000;

export function DriftState({ state, changes }: Standing) {
  if (state === 'drifted') return <Badge tone="warning">{countOf(changes, 'change')}</Badge>;
  if (state === 'failed') return <Badge tone="warning">Check failed</Badge>;
  return (
    <span className="soft">
      {{ unlocked: 'No lock file', unchecked: 'Not checked yet', unchanged: 'None' }[state]}
    </span>
  );
}

export function Drift({ connection: { name, health } }: { connection: ConnectionView }) {
  const hasLock = health.drift !== undefined;
  const report = useRead<Report>(['drift', name], { enabled: hasLock, everyMs: EVERY_MS });
  if (hasLock) return <Loaded query={report}>{(data) => <Findings name={name} report={data} />}</Loaded>;
  return (
    <Card flush>
      <Empty icon="lock" title="It cannot drift">
        Its tools come from the workspace’s own files, and change only when those are applied.
      </Empty>
    </Card>
  );
}

function Findings({ name, report: { state, checkedAt, fault, changes } }: { name: string; report: Report }) {
  const isAdmin = useRole('admin');
  const check = useSend();
  const command = <code>counterfoil connectors introspect DIR {name}</code>;
  if (state === 'unlocked') {
    return (
      <Card flush>
        <Empty icon="lock" title="It has no lock file">
          Run {command}, review the tools that it lists, and apply.
        </Empty>
      </Card>
    );
  }
  return (
    <>
      <div className="row apart">
        <p className="soft" role="status">
          {check.isPending
            ? 'Checking…'
            : checkedAt && (
                <>
                  Last checked <Time at={checkedAt} />.
                </>
              )}
        </p>
        {isAdmin && (
          <Button
            icon="refresh"
            busy={check.isPending}
            onClick={() => check.mutate({ path: ['drift', name] })}
          >
            Check now
          </Button>
        )}
      </div>
      <Refused error={check.error} />
      {fault && (
        <Notice tone="danger" title="The last check failed">
          <p>
            <Text lines>{fault}</Text>
          </p>
        </Notice>
      )}
      {changes.length > 0 && (
        <Notice tone="warning" title={`${countOf(changes.length, 'change')} since the lock file was made`}>
          <p>
            Agents still see the tools as they were locked. To take the changes, run {command}, review the
            file, and apply.
          </p>
        </Notice>
      )}
      {changes.map(({ name: tool, kind, diff }) => (
        <Card key={tool} title={<Text>{tool}</Text>} actions={<Badge>{labelOf(kind)}</Badge>} flush>
          <Diff text={diff} />
        </Card>
      ))}
      {changes.length === 0 && !fault && (
        <Card flush>
          <Empty icon={checkedAt ? 'check' : 'clock'} title={checkedAt ? 'No drift' : 'Not checked yet'}>
            {checkedAt
              ? 'The third party lists the same tools as the lock file.'
              : 'The gateway compares its tools with the lock file from time to time.'}
          </Empty>
        </Card>
      )}
    </>
  );
}

/** The signs stay in the text, so nothing rests on colour. */
function Diff({ text }: { text: string }) {
  return (
    <pre className="diff">
      {text.split('\n').map((line, at) => {
        const Line = line.startsWith('+') ? 'ins' : line.startsWith('-') ? 'del' : 'span';
        return (
          <Line key={at}>
            <Text lines>{line}</Text>
          </Line>
        );
      })}
    </pre>
  );
}
