import type { Policy, Tool } from '#libs/contracts';
import { type ArgumentType, argumentsTypeOf, asRecord, type RecordType, UNTYPED } from './argument-type.js';
import { caseTypeOf } from './case-type.js';
import type { CaseUse } from './case-uses.js';
import { actionOf, CALL_MODEL, CALL_TOOL, MODEL_ACTION, TOOL_ATTRIBUTES, type World } from './entities.js';
import { type Reads, WHOLE } from './reads.js';
import { admits, parseRule } from './rule.js';

// A schema may be recursive and Cedar's types may not, so what is written out in full ends somewhere.
const LEVELS_MAX = 8;
const ATTRIBUTES_MAX = 1000;

const PREAMBLE = `entity Group;
entity Agent in Group { name: String };
entity Connection;
entity Tool in Connection {
${Object.entries(TOOL_ATTRIBUTES)
  .map(([name, type]) => `  ${name}: ${type},\n`)
  .join('')}};
entity Model { name: String };

// Stands for an argument that has no declared type, or lies deeper than this schema goes.
entity Untyped;

action ${CALL_TOOL};
`;

/** The Cedar schema of a workspace, as text. A scope has the members that are declared, or that policies use. */
export function cedarSchemaOf(world: World & { policies?: Policy[] }): string {
  const rules = (world.policies ?? []).flatMap(({ text }) => {
    const parsed = text.includes('case') && parseRule(text);
    return parsed && 'rule' in parsed && parsed.rule.caseUses.length > 0 ? parsed.rule : [];
  });
  const caseFor = (tool?: Tool): string => {
    if (rules.length === 0 && !world.cases?.length) return '';
    const covering = rules.filter(({ action }) => admits(action, tool ? actionOf(tool) : MODEL_ACTION));
    return caseText(
      world,
      covering.flatMap(({ caseUses }) => caseUses),
      WHOLE,
      tool,
    );
  };
  return schemaText(
    new Map(
      world.tools.map((tool) => [tool.id, argumentsText(argumentsTypeOf(tool), WHOLE) + caseFor(tool)]),
    ),
    caseFor(),
  );
}

/**
 * `actions` gives each tool's `argumentsText`, followed by any `caseText`. One with none exists, but applies
 * to no request.
 */
export function schemaText(actions: Map<string, string | undefined>, caseOfModels: string): string {
  const declarations = [...actions].map(([id, args]) => {
    const head = `\naction ${quoted(id)} in ${CALL_TOOL}`;
    if (args === undefined) return `${head};\n`;
    return `${head} appliesTo {
  principal: Agent,
  resource: Tool,
  context: {
    approved: Bool,
    args: ${args},
  },
};\n`;
  });
  const models = `\naction ${CALL_MODEL} appliesTo {
  principal: Agent,
  resource: Model,
  context: { approved: Bool${caseOfModels} },
};\n`;
  return PREAMBLE + models + declarations.join('');
}

/** Declares as much of a case as is read, after another attribute of the context. */
export function caseText(world: World, uses: CaseUse[], reads: Reads, tool?: Tool): string {
  return `,\n    case?: ${typeText(caseTypeOf(world, uses, tool), reads, 0, '    ')}`;
}

/** The Cedar type of as much of a tool's arguments as is read. */
export function argumentsText(type: ArgumentType, reads: Reads): string {
  return typeText(type, reads, 0, '    ');
}

/** The type that a policy finds for an attribute, or undefined if to a policy there is no such attribute. */
export function attributeType(
  record: RecordType,
  name: string,
  isValueUsed: boolean,
): ArgumentType | undefined {
  return record.attribute(name) ?? (record.isFreeForm && !isValueUsed ? UNTYPED : undefined);
}

/** `inherited` is how many levels are still to be written because a value above is used whole. */
function typeText(type: ArgumentType, reads: Reads | undefined, inherited: number, indent: string): string {
  const levels = reads?.whole ? Math.max(inherited, levelsThatFit(type)) : inherited;
  const read = reads?.attributes ?? new Map<string, Reads>();
  if (type.kind === 'Set') {
    return `Set<${levels > 0 ? typeText(type.element(), undefined, levels - 1, indent) : 'Untyped'}>`;
  }
  const record = type.kind === 'Record' || read.size > 0 ? asRecord(type) : undefined;
  if (!record) return type.kind;
  if (!reads && levels <= 0) return 'Untyped';

  const lines = [...new Set([...(levels > 0 ? record.names : []), ...read.keys()])].flatMap((name) => {
    const attribute = attributeType(record, name, read.get(name)?.whole ?? true);
    if (!attribute) return [];
    const text = typeText(attribute, read.get(name), levels - 1, `${indent}  `);
    return `${indent}  ${quoted(name)}${record.required.includes(name) ? '' : '?'}: ${text},\n`;
  });
  return lines.length === 0 ? '{}' : `{\n${lines.join('')}${indent}}`;
}

function levelsThatFit(type: ArgumentType): number {
  let level = childrenOf(type);
  let count = level.length;
  for (let levels = 1; levels < LEVELS_MAX; levels++) {
    const next: ArgumentType[] = [];
    for (const each of level) {
      next.push(...childrenOf(each));
      if (count + next.length > ATTRIBUTES_MAX) return levels;
    }
    count += next.length;
    level = next;
  }
  return LEVELS_MAX;
}

function childrenOf(type: ArgumentType): ArgumentType[] {
  if (type.kind === 'Set') return [type.element()];
  return type.kind === 'Record' ? type.names.flatMap((name) => type.attribute(name) ?? []) : [];
}

function quoted(text: string): string {
  const escaped = (char: string): string => `\\u{${char.charCodeAt(0).toString(16)}}`;
  return `"${text.toWellFormed().replace(/["\\\p{Cc}]/gu, escaped)}"`;
}
