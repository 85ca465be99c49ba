import { oncePer, type Tool } from '#libs/contracts';
import { type ArgumentType, argumentsTypeOf, asRecord, type RecordType, UNTYPED } from './argument-type.js';
import type { CaseUse, Need } from './case-uses.js';
import type { World } from './entities.js';

/** All that Cedar sees of a case. A worker can write none of it. */
export const CASE_ATTRIBUTES = ['id', 'definition', 'binding', 'scope'];

const TEXT: ArgumentType = { kind: 'String' };
const KINDS = { string: 'String', integer: 'Long', number: 'decimal', boolean: 'Bool' } as const;

/** The members of a scope that definitions declare, with the type of each on which they agree. */
export const declaredScopeOf = oncePer(({ cases = [] }: World): Map<string, ArgumentType | undefined> => {
  const declared = new Map<string, ArgumentType | undefined>();
  for (const [name, type] of cases.flatMap(({ scope = {} }) => Object.entries(scope))) {
    const kind = KINDS[type];
    declared.set(name, !declared.has(name) || declared.get(name)?.kind === kind ? { kind } : undefined);
  }
  return declared;
});

/** The type of as much of `context.case` as `uses` look at, in a call to `tool` or to a model. */
export function caseTypeOf(world: World, uses: CaseUse[], tool?: Tool): RecordType {
  const used = recordAt(
    1,
    uses.filter(({ path }) => path[0] === 'scope'),
    tool,
  );
  const declared = declaredScopeOf(world);
  const scope = recordOf(
    [...new Set([...declared.keys(), ...used.names])],
    (name) => declared.get(name) ?? used.attribute(name),
  );
  return {
    ...recordOf(CASE_ATTRIBUTES, (name) => (name === 'scope' ? scope : TEXT)),
    required: CASE_ATTRIBUTES,
  };
}

function recordAt(depth: number, uses: CaseUse[], tool: Tool | undefined): RecordType {
  return recordOf([...new Set(uses.flatMap(({ path }) => path[depth] ?? []))], (name) => {
    const own = uses.filter(({ path }) => path[depth] === name);
    if (own.some(({ path }) => path.length > depth + 1)) return recordAt(depth + 1, own, tool);
    const need = own.find((use) => use.need)?.need;
    return need ? typeFor(need, tool) : UNTYPED;
  });
}

function recordOf(names: string[], typeOf: RecordType['attribute']): RecordType {
  const types = new Map(names.map((name) => [name, typeOf(name)]));
  return { kind: 'Record', names, required: [], isFreeForm: false, attribute: (name) => types.get(name) };
}

function typeFor(need: Need, tool: Tool | undefined): ArgumentType {
  switch (need.kind) {
    case 'argument':
      return (
        need.path.reduce<ArgumentType | undefined>(
          (type, name) => type && asRecord(type)?.attribute(name),
          tool && argumentsTypeOf(tool),
        ) ?? TEXT
      );
    case 'Set':
      return { kind: 'Set', element: () => typeFor(need.of, tool) };
    case 'element': {
      const set = typeFor(need.of, tool);
      return set.kind === 'Set' ? set.element() : TEXT;
    }
    default:
      return need;
  }
}
