import { posix } from 'node:path';
import type { z } from 'zod';
import { schemaProblem, unprojectable } from '#libs/arguments';
import {
  type Agent,
  type Binding,
  type CaseDefinition,
  type JsonSchema,
  microUsdOf,
  msOf,
  type Person,
  type Tool,
} from '#libs/contracts';
import { approximate, type JsonObject } from '#libs/json';
import { agentOf } from '#libs/route';
import { checkGlob, checkModelGlob } from './agents.js';
import type { Catalog } from './models.js';
import { webhookUrlOf } from './notices.js';
import type { Report } from './report.js';
import { type BindingSection, CaseFile, type WorkerSection } from './schema/case.js';
import { CASE_FOLDER, pathsOf, type Sources, yamlOf } from './sources.js';
import { didYouMean } from './words.js';
import type { Place } from './yaml/place.js';
import { checkShape } from './yaml/shape.js';

const DEFINITIONS_MAX = 200;
const NOT_FOR_MODULES = ['permissionIntent', 'tools', 'models', 'budget_usd'];

/** `tools` is absent where a mistake elsewhere leaves them unknown. */
interface Surroundings {
  tools: Tool[] | undefined;
  catalog: Catalog;
  agents: Agent[];
  people: Person[];
}

export function isCaseFile(path: string): boolean {
  return posix.dirname(path) === CASE_FOLDER && /\.ya?ml$/i.test(path);
}

export function compileCases(sources: Sources, around: Surroundings, report: Report): CaseDefinition[] {
  const fileOf = new Map<string, string>();
  return pathsOf(sources)
    .filter(isCaseFile)
    .flatMap((file, index) => {
      const root = yamlOf(sources, file, report);
      const written = root && checkShape(root, CaseFile);
      if (!root || !written) return [];
      if (index === DEFINITIONS_MAX)
        root.problem(`a workspace can have at most ${DEFINITIONS_MAX} definitions`);
      const earlier = fileOf.get(written.name);
      if (earlier) root.at('name').problem(`${earlier} has this name too`);
      fileOf.set(written.name, file);
      return compileCase(root, written, around);
    });
}

function compileCase(root: Place, written: z.infer<typeof CaseFile>, around: Surroundings): CaseDefinition {
  const { name, authorization, scope } = written;
  const known = new Set([...around.agents, ...around.people].flatMap(({ groups }) => groups));
  const section = root.at('authorization');
  for (const group of section.keys.flatMap((grant) => section.at(grant).texts)) {
    if (!known.has(group.value))
      group.warn(`no agent or person is in "${group.value}"${didYouMean(group.value, known)}`);
  }
  if (!authorization.write?.length && !authorization.admin?.length)
    section.warn('nobody can open this case: give a group "write" or "admin"');
  const bindings = (written.bindings ?? []).map((binding, index, all) => {
    const place = root.at('bindings', index);
    if (all.findIndex((each) => each.name === binding.name) < index)
      place.at('name').problem('an earlier binding has this name');
    return compileBinding(place, binding, around);
  });
  return { name, authorization, ...(scope && { scope }), bindings };
}

function compileBinding(
  place: Place,
  written: z.infer<typeof BindingSection>,
  around: Surroundings,
): Binding {
  const { name, capability, permissionIntent, tools = [], models = [], budget_usd: budget } = written;
  const worker = workerOf(place.at('worker'), written.worker, around);
  const isModule = 'module' in worker;
  for (const key of place.keys.filter((each) => isModule && NOT_FOR_MODULES.includes(each)))
    place.keyOf(key).warn(`"${key}" does nothing here: a module has no identity, and gets only its input`);
  const known = around.tools;
  if (known) tools.forEach((glob, index) => checkGlob(place.at('tools', index), glob, known));
  models.forEach((glob, index) => checkModelGlob(place.at('models', index), glob, around.catalog));
  const intents: Binding['intents'] = permissionIntent?.length
    ? [...new Set(permissionIntent)]
    : ['read-context'];
  return {
    name,
    capability,
    worker,
    deadlineMs: msOf(written.deadline ?? '24h'),
    start: written.start ?? 'case',
    ...(written.inputSchema && { inputSchema: projectionOf(place.at('inputSchema')) }),
    ...(written.outputSchema && { outputSchema: projectionOf(place.at('outputSchema')) }),
    ...(isModule
      ? { intents: [], tools: [], models: [] }
      : { intents, tools, models, ...(budget !== undefined && { budgetMicroUsd: microUsdOf(budget) }) }),
  };
}

function workerOf(
  place: Place,
  written: z.infer<typeof WorkerSection>,
  around: Surroundings,
): Binding['worker'] {
  const { url, module, allow_private: allowPrivate = false } = written;
  if (module !== undefined) {
    for (const key of place.keys.filter((each) => each !== 'module'))
      place.keyOf(key).problem(`"${key}" cannot go with "module"`);
    return { module };
  }
  if (url === undefined) place.problem('give "url" or "module"');
  const serviceAccount = written.serviceAccount?.replace(/^agent:/, '');
  if (serviceAccount?.startsWith('worker-case_'))
    place.at('serviceAccount').problem('names that begin "worker-case_" are those of ephemeral workers');
  else if (serviceAccount && agentOf(around, serviceAccount))
    place
      .at('serviceAccount')
      .warn(
        'an agent has this name too: the worker gets none of its groups or tools, and a policy that names one names both',
      );
  return {
    url: url === undefined ? '' : webhookUrlOf(place.at('url'), url, allowPrivate),
    allowPrivate,
    ...(serviceAccount && { serviceAccount }),
  };
}

function projectionOf(place: Place): JsonSchema {
  const schema = approximate(place.value as JsonObject) as JsonSchema;
  const paths = unprojectable(schema);
  for (const path of paths)
    place.at(...path).problem('a projection cannot follow this; list the members in "properties"');
  if (paths.length > 0) return schema;
  if (schema.properties === undefined && schema.additionalProperties === undefined)
    place.problem('must have "properties", which names the members that pass');
  const problem = schemaProblem(schema);
  if (problem) place.problem(problem.replace(/^input schema /, ''));
  return schema;
}
