import { partsOfName, standInOf, suggestion, type Tool } from '#libs/contracts';
import { type ArgumentType, argumentsTypeOf, asRecord } from './argument-type.js';
import { attributeType } from './cedar-schema.js';
import { CALL_MODEL, CALL_TOOL, type World } from './entities.js';
import { argumentName } from './project.js';
import type { Access } from './reads.js';
import type { Rule } from './rule.js';
import { type Finding, placeOf, type Statement } from './statements.js';

/** The ids that exist, by entity type. */
export type Names = ReadonlyMap<string, ReadonlySet<string>>;

export function namesIn({ tools, agents, connections, workers = [] }: World): Names {
  const toolIds = tools.map(({ id }) => id);
  return new Map([
    ['Action', new Set([CALL_TOOL, CALL_MODEL, ...toolIds])],
    ['Tool', new Set(toolIds)],
    ['Connection', new Set(connections.map(({ name }) => name))],
    ['Agent', new Set([...agents.map(({ name }) => name), ...workers])],
    ['Group', new Set(agents.flatMap(({ groups }) => groups))],
  ]);
}

export function entityFindings(statement: Statement, { named, inspected }: Rule, names: Names): Finding[] {
  const unknown = named.flatMap(({ type, id }): Finding[] => {
    const known = names.get(type);
    if (!known || known.has(id)) return [];
    if (type === 'Agent' && known.has(standInOf(partsOfName(id)?.stem ?? ''))) return [];
    const fault = type === 'Group' ? 'No agent is in the group' : `There is no ${type.toLowerCase()}`;
    // Taking an agent's access away must not wait until every mention of it is gone.
    const severity = type === 'Agent' || type === 'Group' ? 'warning' : 'error';
    const message = `${fault} \`${id}\`.${suggestion(id, known)}`;
    return [{ severity, at: placeOf(statement, id, type), message }];
  });
  const unseen = inspected.map(({ type, id }): Finding => {
    const message = `A policy can look into principal, action and resource only, not into ${type}::"${id}".`;
    return { severity: 'error', at: placeOf(statement, id, type), message };
  });
  return [...unknown, ...unseen];
}

/** Arguments that none of `tools` has. Cedar lets these pass behind `has`, where they are just as wrong. */
export function argumentFindings(statement: Statement, { accesses }: Rule, tools: Tool[]): Finding[] {
  return accesses.flatMap((access) => unknownArgument(statement, access, tools) ?? []);
}

function unknownArgument(statement: Statement, { path, whole }: Access, tools: Tool[]): Finding | undefined {
  const [only] = tools;
  if (!only) return undefined;
  const owner = tools.length === 1 ? only.id : "any tool in this policy's scope";
  const fault = (step: number, message: string): Finding => ({
    severity: 'error',
    at: placeOf(statement, path[step] ?? 'args', path[step - 1] ?? 'args'),
    message: `${argumentName(path.slice(0, step + 1))} ${message}`,
  });

  let types: ArgumentType[] = tools.map(argumentsTypeOf);
  for (const [step, name] of path.entries()) {
    const records = types.flatMap((type) => asRecord(type) ?? []);
    types = records.flatMap((record) => attributeType(record, name, whole && step === path.length - 1) ?? []);
    if (types.length > 0) continue;
    const known = new Set(records.flatMap(({ names }) => names));
    if (known.size === 0 && records.some(({ isFreeForm }) => isFreeForm)) break;
    return fault(step, `is not an argument of ${owner}.${suggestion(name, known)}`);
  }
  if (!whole || types.some(({ kind }) => kind !== 'Untyped')) return undefined;
  return fault(path.length - 1, `has no type in the schema of ${owner}, so only \`has\` can test it.`);
}
