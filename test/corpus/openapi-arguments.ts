import fc from 'fast-check';

const DEPTH_MAX = 7;
const FORMATTED = {
  date: '2024-02-29',
  'date-time': '2024-02-29T12:30:00Z',
  time: '12:30:00Z',
  duration: 'P1D',
  email: 'a+b@example.com',
  hostname: 'example.com',
  ipv4: '192.0.2.1',
  ipv6: '2001:db8::1',
  uri: 'https://example.com/a?b=c&d=%20',
  url: 'https://example.com/a?b=c&d=%20',
  'uri-reference': '/a?b=c',
  'uri-template': 'https://example.com/a',
  uuid: '6f1c0a52-3b1e-4c7d-9a55-0e8f2d4b7c19',
  byte: 'AP8=',
};
/** Characters that mean something in a URL or a form. */
const AWKWARD = 'a &=+/?#%é';

/** Arguments for an input schema. `density` is the chance that an optional member is given. */
export function argumentsFor(root, seed, density) {
  const draws = fc.sample(fc.noBias(fc.nat(2 ** 30)), { seed, numRuns: 64 });
  let drawn = 0;
  const random = () =>
    (draws[drawn++ % draws.length] / 2 ** 30 + Math.floor(drawn / draws.length) * 0.618) % 1;
  const pick = (list) => list[Math.floor(random() * list.length)];

  /** One schema with no reference or combination, for one choice among the branches. */
  function flattened({ $ref, allOf = [], anyOf, oneOf, ...own }) {
    const branchOf = (branches) => pick(branches.filter(({ type }) => type !== 'null')) ?? {};
    const parts = [
      ...($ref ? [root.$defs[$ref.split('/').at(-1)]] : []),
      ...allOf,
      ...[anyOf, oneOf].filter(Boolean).map(branchOf),
    ];
    return parts.map(flattened).reduce(merged, own);
  }

  function valueOf(given, depth) {
    const schema = flattened(given);
    if ('const' in schema) return schema.const;
    const types = [schema.type ?? []].flat().filter((type) => type !== 'null');
    if (schema.enum) return pick(schema.enum.filter((each) => each !== null && isOf(types, each))) ?? null;
    if (schema.type === 'null') return null;
    switch (
      pick(types) ??
      (schema.properties || schema.required ? 'object' : schema.items ? 'array' : 'string')
    ) {
      case 'object':
        return objectOf(schema, depth);
      case 'array': {
        const wanted = depth > DEPTH_MAX ? 0 : density > 0 && depth < 4 ? 2 : 1;
        const length = Math.min(Math.max(schema.minItems ?? 0, wanted), schema.maxItems ?? Infinity);
        const items = Array.from({ length }, (_, at) =>
          valueOf(schema.prefixItems?.[at] ?? schema.items ?? {}, depth + 1),
        );
        return schema.uniqueItems
          ? [...new Map(items.map((each) => [JSON.stringify(each), each])).values()]
          : items;
      }
      case 'boolean':
        return random() < 0.5;
      case 'string':
        return stringOf(schema);
      default:
        return numberOf(schema, !types.includes('integer'));
    }
  }

  function objectOf(
    { properties = {}, required = [], additionalProperties: others, minProperties = 0 },
    depth,
  ) {
    // Prism's multipart parser throws on a file name that holds "=".
    if (properties.filename && properties.data)
      properties = { ...properties, filename: { const: 'a é.txt' } };
    const chance = depth === 0 ? Math.ceil(density) : depth > DEPTH_MAX ? 0 : density / depth;
    const names = new Set([...required, ...Object.keys(properties).filter(() => random() < chance)]);
    for (const name of Object.keys(properties)) if (names.size < minProperties) names.add(name);
    const isMap = Object.keys(properties).length === 0 && others !== false;
    if (isMap && (chance > 0 || minProperties > 0)) names.add('key');
    return Object.fromEntries(
      [...names].map((name) => [name, valueOf(properties[name] ?? others ?? {}, depth + 1)]),
    );
  }

  function stringOf({ pattern, format, contentEncoding, minLength = 1, maxLength = Infinity }) {
    if (contentEncoding === 'base64') return 'AP8NCi0tgA==';
    if (pattern) {
      const samples = matching(pattern)
        .map((text) => text.padEnd(minLength, text).slice(0, maxLength))
        .filter((text) => new RegExp(pattern, 'u').test(text));
      if (samples.length > 0) return pick(samples);
    }
    return (
      FORMATTED[format] ??
      `${AWKWARD}${Math.floor(random() * 100)}`.padEnd(minLength, 'x').slice(0, maxLength)
    );
  }

  function numberOf({ minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf }, mayBeFraction) {
    const least = Math.max(
      minimum ?? -Infinity,
      (exclusiveMinimum ?? -Infinity) + (mayBeFraction ? 0.01 : 1),
    );
    const most = Math.min(maximum ?? Infinity, (exclusiveMaximum ?? Infinity) - (mayBeFraction ? 0.01 : 1));
    const number = Math.min(Math.max(1 + Math.floor(random() * 90) + (mayBeFraction ? 0.5 : 0), least), most);
    return multipleOf ? Math.ceil(number / multipleOf) * multipleOf : number;
  }

  return valueOf(root, 0);
}

function isOf(types, value) {
  return types.length === 0 || types.some((type) => type.replace('integer', 'number') === typeof value);
}

function merged(a, b) {
  const properties = { ...a.properties };
  for (const [name, schema] of Object.entries(b.properties ?? {}))
    properties[name] = properties[name] ? { allOf: [properties[name], schema] } : schema;
  return {
    ...b,
    ...a,
    ...(a.enum && b.enum && { enum: a.enum.filter((each) => b.enum.includes(each)) }),
    ...((a.properties || b.properties) && { properties }),
    ...((a.required || b.required) && { required: [...(a.required ?? []), ...(b.required ?? [])] }),
  };
}

const samplesByPattern = new Map();

function matching(pattern) {
  if (!samplesByPattern.has(pattern)) {
    // The generator knows no look-around or back-reference, so what it gives is tried against the whole pattern.
    const plain = pattern.replace(/\(\?[=!][^)]*\)|\\[1-9]/g, '');
    const samples = fc.sample(fc.stringMatching(new RegExp(`^(?:${plain})$`)), { seed: 1, numRuns: 40 });
    samplesByPattern.set(pattern, samples);
  }
  return samplesByPattern.get(pattern);
}
