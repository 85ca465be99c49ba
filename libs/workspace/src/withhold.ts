import { argumentProblems } from '#libs/arguments';
import type { JsonSchema, Path, Tool } from '#libs/contracts';
import { type Json, type JsonObject, stringifyJson } from '#libs/json';
import { buildRequest, UnsendableArguments } from '#libs/openapi';
import { type Argument, argumentOf } from './argument-path.js';
import { requiring } from './require.js';
import { withoutHidden, withoutSupplied } from './schema-edits.js';
import type { Place } from './yaml/place.js';

/** One line of `pin` or `hide`. */
interface Line {
  written: string;
  place: Place;
}

interface Found extends Argument {
  place: Place;
}

/** Applies `pin` and `hide`: those of the tool's `entry`, and those of its `connection` that it has arguments for. */
export function withWithheld(tool: Tool, entry: Place, connection: Place): Tool {
  const find = (linesOf: (owner: Place) => Line[]): Found[] => [
    ...linesOf(entry).flatMap(({ written, place }) => {
      const found = argumentOf(written, tool.inputSchema, { anyKey: true });
      if (typeof found === 'string') place.problem(found);
      return typeof found === 'string' ? [] : { ...found, place };
    }),
    ...linesOf(connection).flatMap(({ written, place }) => {
      const found = argumentOf(written, tool.inputSchema);
      return typeof found === 'string' ? [] : { ...found, place };
    }),
  ];
  // The tool's own come first, and win.
  const pins = find(pinsOf).filter((pin, at, all) => all.findIndex((each) => isSame(each, pin)) === at);
  const hidden = find(hidesOf).filter((hide) => !pins.some((pin) => isSame(pin, hide)));
  if (pins.length + hidden.length === 0) return tool;

  for (const pin of pins) {
    const outer = pins.find((each) => each !== pin && startsWith(pin.path, each.path));
    const cause = outer ? `${outer.path.join('.')} is pinned as a whole` : unfit(tool, pin);
    if (cause) pin.place.problem(`for ${tool.id}, ${cause}`);
  }
  for (const { place, path } of hidden.filter(({ isRequired }) => isRequired))
    place.problem(`${tool.id} requires ${path.join('.')}, so it cannot be hidden; pin it instead`);

  // A pinned value is always there, so a policy may read it with no `has`.
  const schema = pins.reduce(
    (all, { path, isDeclared }) => requiring(all, isDeclared ? path : path.slice(0, -1), []),
    tool.inputSchema,
  );
  const unpinned = pins.reduce((all, { path }) => withoutSupplied(all, path), schema);
  return {
    ...tool,
    inputSchema: hidden.reduce((all, { path }) => withoutHidden(all, path), unpinned),
    withheld: {
      schema,
      pinned: pins.map(({ path, place }) => ({ path, json: stringifyJson(place.value) })),
      hidden: hidden.map(({ path }) => path),
    },
  };
}

/** A connection's line that fits none of its `tools` is a slip, and would leave the argument to the agent. */
export function checkSharedLines(connection: Place, tools: Tool[]): void {
  for (const { written, place } of [...pinsOf(connection), ...hidesOf(connection)]) {
    if (tools.every(({ inputSchema }) => typeof argumentOf(written, inputSchema) === 'string'))
      place.problem('no tool of this connection has that argument');
  }
}

function pinsOf(owner: Place): Line[] {
  return owner.at('pin').keys.map((written) => ({ written, place: owner.at('pin', written) }));
}

function hidesOf(owner: Place): Line[] {
  return owner.at('hide').texts.map((place) => ({ written: place.value, place }));
}

function isSame(a: Argument, b: Argument): boolean {
  return a.path.length === b.path.length && startsWith(a.path, b.path);
}

function startsWith(path: Path, start: Path): boolean {
  return start.every((name, at) => path[at] === name);
}

/** Why a pinned value could never be sent. */
function unfit({ inputSchema, operation }: Tool, { path, schema, place }: Found): string | undefined {
  if (place.value === null) return `${path.join('.')} needs a value; to send none, use "hide"`;
  const args = path.reduceRight<Json | undefined>((inner, name) => ({ [name]: inner ?? null }), place.value);
  const alone = path.reduceRight((inner, name) => ({ properties: { [name]: inner } }), schema) as JsonSchema;
  const [problem] = argumentProblems(
    { inputSchema: { ...alone, $defs: inputSchema.$defs, definitions: inputSchema.definitions } },
    args as JsonObject,
  );
  const parameter = operation?.parameters.find((each) => each.in === path[0] && each.name === path[1]);
  if (problem !== undefined || !parameter) return problem;
  try {
    const template = parameter.in === 'path' ? `/{${parameter.name}}` : '/';
    buildRequest({ method: 'GET', path: template, parameters: [parameter] }, args as JsonObject);
    return undefined;
  } catch (error) {
    if (error instanceof UnsendableArguments) return error.message;
    throw error;
  }
}
