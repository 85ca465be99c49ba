/** A schema comes from a vendor: it may refer to itself, or fan out at every level. */
const VALUES_MAX = 200;
const DEPTH_MAX = 6;
const BLANKS: Record<string, unknown> = { string: '', integer: 0, number: 0, boolean: false, array: [] };

type Schema = Record<string, unknown>;

const isObject = (value: unknown): value is Schema =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Arguments to start from, as JSON text: each that the tool requires, blank. */
export function blankArgumentsOf(inputSchema: Schema): string {
  let left = VALUES_MAX;

  function blankOf(schema: unknown, depth: number): unknown {
    if (!isObject(schema) || depth > DEPTH_MAX) return null;
    const { $ref, type, properties, required } = schema;
    if (typeof $ref === 'string') return blankOf(referredTo($ref, inputSchema), depth + 1);
    if ('const' in schema) return schema.const;
    if (Array.isArray(schema.enum)) return schema.enum[0];
    const [first] = listIn(schema.oneOf ?? schema.anyOf ?? schema.allOf);
    if (first && !properties) return blankOf(first, depth + 1);
    const kind = [type].flat().find((each) => each !== 'null');
    if (typeof kind === 'string' && Object.hasOwn(BLANKS, kind)) return BLANKS[kind];
    const members = isObject(properties) ? properties : {};
    const names = listIn(required).filter((name) => typeof name === 'string');
    const kept = names.slice(0, left);
    left -= kept.length;
    return Object.fromEntries(kept.map((name) => [name, blankOf(members[name], depth + 1)]));
  }

  return JSON.stringify(blankOf(inputSchema, 0) ?? {}, null, 2);
}

function referredTo(pointer: string, root: Schema): unknown {
  return pointer
    .split('/')
    .slice(1)
    .reduce<unknown>(
      (within, name) =>
        isObject(within) ? within[name.replaceAll('~1', '/').replaceAll('~0', '~')] : undefined,
      root,
    );
}

/** The request for an explanation. The arguments go as they were typed, so that numbers keep their digits. */
export function requestOf(agent: string, tool: string, typed: string): { body: string } | { fault: string } {
  const text = typed.trim() || '{}';
  try {
    if (!isObject(JSON.parse(text))) return { fault: 'The arguments must be a JSON object.' };
  } catch (error) {
    return { fault: `This is not JSON. ${(error as Error).message}` };
  }
  return { body: `{"agent":${JSON.stringify(agent)},"tool":${JSON.stringify(tool)},"arguments":${text}}` };
}
