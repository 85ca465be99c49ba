import { getHttpOperationsFromSpec } from '@stoplight/prism-http';
import { validateInput } from '@stoplight/prism-http/dist/validator/index.js';
import { validateAgainstSchema } from '@stoplight/prism-http/dist/validator/validators/utils.js';

/** Prism's own reading of one operation. It is given no more of the document than the request needs. */
export async function prismOperationOf(root, { method, path }, mayOverlap = false) {
  const { paths, swagger, openapi, info, consumes } = root;
  const operation = { ...paths[path][method.toLowerCase()], responses: {}, callbacks: undefined };
  const item = { parameters: paths[path].parameters, [method.toLowerCase()]: operation };
  const document = { swagger, openapi, info, consumes };
  const copied = new Set();
  const copy = (value, isByName = false) => {
    if (Array.isArray(value)) return value.map((each) => copy(each));
    if (typeof value !== 'object' || value === null) return value;
    if (typeof value.$ref === 'string') include(value.$ref);
    // Examples hold `$ref`s that are data.
    const kept = Object.entries(isByName ? value : respelt(value, mayOverlap)).filter(
      ([key]) => isByName || !/^(examples?|x-(?!nullable).*)$/.test(key),
    );
    return Object.fromEntries(
      kept.map(([key, each]) => [key, copy(each, !isByName && key === 'properties')]),
    );
  };
  const include = (ref) => {
    // Prism would fetch it.
    if (!ref.startsWith('#/')) throw new Error(`${ref} is outside the document`);
    const steps = ref.split('/').slice(1, ref.startsWith('#/components') ? 4 : 3);
    if (copied.has(steps.join())) return;
    copied.add(steps.join());
    const holder = steps.slice(0, -1).reduce((outer, step) => (outer[step] ??= {}), document);
    holder[steps.at(-1)] = copy(steps.reduce((outer, step) => outer[step], root));
  };
  document.paths = { [path.replace(/[?#].*/, '')]: copy(item) };
  const [resource] = await getHttpOperationsFromSpec(JSON.parse(JSON.stringify(document)));
  return resource;
}

/** Prism cannot compile a file, an empty enum or these spellings of null. With `mayOverlap`, a discriminator is trusted to pick the branch. */
function respelt({ ...schema }, mayOverlap) {
  if (schema.nullable && Array.isArray(schema.enum))
    schema.enum = schema.enum.filter((each) => each !== null);
  if (schema.enum?.length === 0) delete schema.enum;
  if (schema.type === 'file') schema.type = 'string';
  if (!schema.type) delete schema.nullable;
  if (!mayOverlap || !schema.discriminator || !schema.oneOf) return schema;
  return { ...schema, oneOf: undefined, anyOf: schema.oneOf };
}

/** What Prism holds against a request, which is handed over as its own server would. */
export function objectionsTo(resource, { method, target, headers, body }) {
  const [path, search] = target.split('?');
  const pairs = new URLSearchParams(search);
  const valuesOf = (name) => (pairs.getAll(name).length > 1 ? pairs.getAll(name) : pairs.get(name));
  const text = body?.toString();
  const element = {
    method: method.toLowerCase(),
    url: { path, query: Object.fromEntries([...pairs.keys()].map((name) => [name, valuesOf(name)])) },
    headers: { ...headers, 'content-length': String(Buffer.byteLength(body ?? '')) },
    body: /json$/.test(headers['content-type']) ? JSON.parse(text) : text,
  };
  // It throws on a list in a header that is optional and absent.
  const given = resource.request.headers.filter(
    ({ name, required }) => required || name.toLowerCase() in headers,
  );
  const asked = { ...resource, request: { ...resource.request, headers: given } };
  return (validateInput({ resource: asked, element }).left ?? []).filter(({ code }) => code !== 'deprecated');
}

/** The same, of a value that needs no decoding. */
export function objectionsToValue(resource, schema, value) {
  return validateAgainstSchema(value, schema, false, 'input', 'value', resource.__bundled__).value ?? [];
}
