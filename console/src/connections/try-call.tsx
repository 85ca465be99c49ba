import { useRef, useState } from 'react';
import type { AgentPage, ConnectionView, ToolDetail, ToolPage, TriedCall } from '#libs/contracts';
import { useRead, useSend } from '../api/index.js';
import {
  Button,
  Card,
  Empty,
  Failed,
  Field,
  Form,
  Json,
  Loaded,
  Refused,
  spelledOut,
  Text,
  useFilters,
} from '../ui/index.js';
import { blankArgumentsOf, requestOf } from './arguments.js';
import { Explanation } from './explanation.js';
import { Traits } from './tools.js';

const OPTIONS_MAX = 1000;

export function TryCall({ connection }: { connection: ConnectionView }) {
  const roster = useRead<AgentPage>(['agents'], { query: { limit: OPTIONS_MAX } });
  const listed = useRead<ToolPage>(['tools'], { query: { connection: connection.name, limit: OPTIONS_MAX } });
  return (
    <Loaded query={roster}>
      {({ agents, templates }) => (
        <Loaded query={listed}>
          {({ tools }) =>
            tools.length === 0 || agents.length + templates.length === 0 ? (
              <Card flush>
                <Empty icon="play" title="There is nothing to try">
                  {tools.length === 0 ? 'This connection has no tools.' : 'The workspace has no agents.'}
                </Empty>
              </Card>
            ) : (
              <Trial
                connection={connection}
                agents={[...agents, ...templates].map(({ name }) => name)}
                tools={tools.map(({ id }) => id)}
              />
            )
          }
        </Loaded>
      )}
    </Loaded>
  );
}

function Trial({
  connection,
  agents,
  tools,
}: {
  connection: ConnectionView;
  agents: string[];
  tools: string[];
}) {
  const { filters } = useFilters('agent', 'tool');
  const [agent, setAgent] = useState(filters.agent ?? agents[0] ?? '');
  const [tool, setTool] = useState(filters.tool ?? tools[0] ?? '');
  const [typed, setTyped] = useState<Record<string, string>>({});
  const [fault, setFault] = useState<string>();
  const field = useRef<HTMLTextAreaElement>(null);
  const detail = useRead<ToolDetail>(['tools', tool]);
  const trial = useSend<TriedCall>();
  const text = typed[tool] ?? (detail.data ? blankArgumentsOf(detail.data.inputSchema) : '');

  // An answer is never shown beside a call that it is not about.
  function change<T>(set: (value: T) => void, value: T) {
    set(value);
    setFault(undefined);
    trial.reset();
  }

  function explain() {
    const request = requestOf(agent, tool, text);
    if ('body' in request) trial.mutate({ path: ['explain'], ...request });
    else {
      setFault(request.fault);
      field.current?.focus();
    }
  }

  return (
    <div className="columns even">
      <Card title="The call">
        <Form onSubmit={explain}>
          <Choice
            label="As agent"
            options={agents}
            value={agent}
            onChange={(name) => change(setAgent, name)}
          />
          <Choice label="Tool" options={tools} value={tool} onChange={(id) => change(setTool, id)} />
          {detail.data && <About tool={detail.data} />}
          {detail.error && <Failed error={detail.error} retry={detail.refetch} />}
          <Field label="Arguments" hint="JSON, as the agent would send it." error={fault}>
            <textarea
              ref={field}
              className="mono"
              rows={8}
              spellCheck={false}
              autoCapitalize="off"
              value={text}
              onChange={({ target }) => change(setTyped, { ...typed, [tool]: target.value })}
            />
          </Field>
          <div className="actions">
            <Button type="submit" kind="primary" icon="play" busy={trial.isPending}>
              Try it
            </Button>
          </div>
        </Form>
      </Card>
      <div className="stack">
        <Refused error={trial.error} />
        {trial.data ? (
          <Explanation tried={trial.data} connection={connection} />
        ) : (
          <Card flush>
            <Empty icon="shield" title="See what policy would decide">
              This is a dry run. Nothing is sent to the vendor, charged or recorded.
            </Empty>
          </Card>
        )}
      </div>
    </div>
  );
}

interface ChoiceProps {
  label: string;
  options: string[];
  value: string;
  onChange: (value: string) => void;
}

/** A value from the address is offered too, even if it lies past the options that were listed. */
function Choice({ label, options, value, onChange }: ChoiceProps) {
  return (
    <Field label={label}>
      <select value={value} onChange={({ target }) => onChange(target.value)}>
        {[...new Set([...options, value])].map((option) => (
          <option key={option} value={option}>
            {spelledOut(option)}
          </option>
        ))}
      </select>
    </Field>
  );
}

function About({ tool }: { tool: ToolDetail }) {
  return (
    <div className="stack tight">
      <div className="row">
        <Traits tool={tool} />
        {tool.path && (
          <code>
            <Text>{`${tool.method?.toUpperCase()} ${tool.path}`}</Text>
          </code>
        )}
      </div>
      <details className="fold">
        <summary>Description and schema</summary>
        <div className="stack tight">
          <p>
            <Text lines>{tool.description}</Text>
          </p>
          <Json text={JSON.stringify(tool.inputSchema)} />
        </div>
      </details>
    </div>
  );
}
