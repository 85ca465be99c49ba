import { isDeepStrictEqual } from 'node:util';
import qs from 'qs';
import { argumentProblems, withPins } from '#libs/arguments';
import { buildRequest, listedSchemaOf, UnsendableArguments } from '#libs/openapi';
import { partsIn } from '../support/specs.js';
import { argumentsFor } from './openapi-arguments.js';
import { objectionsTo, objectionsToValue, prismOperationOf } from './openapi-prism.js';

const TRIES = 24;
export const counts = {};
const count = (what) => (counts[what] = (counts[what] ?? 0) + 1);

/** Arguments that pass our own check, and their request. A draw may fit two branches of a `oneOf`, so it tries on. */
export function callOf(tool, density) {
  let problems;
  for (let seed = 0; seed < TRIES; seed++) {
    const given = argumentsFor(tool.inputSchema, seed, density * 0.85 ** seed);
    const args = withPins(tool, given);
    problems = argumentProblems(tool, given);
    try {
      if (problems.length === 0) return { args, request: buildRequest(tool.operation, args) };
    } catch (error) {
      if (!(error instanceof UnsendableArguments)) throw error;
      problems = [error.message];
    }
  }
  return { problems };
}

/** A value as a form can carry it: scalars are text, a list of one is its item, and what is empty is gone. */
function carried(value) {
  if (typeof value !== 'object' || value === null) return value === undefined ? value : String(value ?? '');
  const members = Object.entries(value)
    .map(([key, each]) => [key, carried(each)])
    .filter(([, each]) => each !== undefined);
  if (members.length === 0) return undefined;
  if (!Array.isArray(value)) return Object.fromEntries(members);
  return members.length === 1 ? members[0][1] : members.map(([, each]) => each);
}

const formIn = (text) => qs.parse(text, { depth: 32, arrayLimit: 1000, parameterLimit: Infinity });

/** The body as parsers other than Prism's read it. */
async function bodyIn(request, { encoding }) {
  if (encoding === 'form') return formIn(request.body);
  if (encoding === 'binary') return request.body.toString('base64');
  const pairs = (await partsIn(request)).map(([name, value]) => [name, value.data ?? value]);
  return formIn(new URLSearchParams(pairs).toString());
}

/** Files are their base64 on both sides, and JSON text is its value. */
const opened = (value) =>
  JSON.parse(JSON.stringify(value ?? {}), (key, each) => {
    if (typeof each === 'string' && /^(\{.*\}|\[.*\])$/s.test(each)) return opened(JSON.parse(each));
    return key !== '' && each?.data === 'AP8NCi0tgA==' ? each.data : each;
  });

/**
 * Where Prism cannot decode a value, the difference is explained only if another parser reads the arguments back
 * from the request, and Prism accepts those against the document's schema.
 */
function faultsOfValue(resource, schema, given, readBack) {
  const objections = schema && given !== undefined ? objectionsToValue(resource, schema, opened(given)) : [];
  const faults = objections.map(({ message }) => message);
  if (!isDeepStrictEqual(carried(opened(readBack)), carried(opened(given))))
    faults.push(`${JSON.stringify(given)} is read back as ${JSON.stringify(readBack)}`);
  return faults;
}

/** Each kind of difference says whether it covers an objection, and gives the faults that are left if so. */
const DIFFERENCES = {
  'Prism cannot decode brackets, repeated keys or lists of parts': ({ isDecoded }, { place, message }) =>
    isDecoded && (place === 'body' || message.startsWith('Cannot deserialize JSON object array')) && [],
  'a form of empty objects has no bytes': ({ isDecoded, request }, { message }) =>
    isDecoded && request.body === '' && message === 'Body parameter is required' && [],
  'Prism misreads a deepObject': ({ resource, args, request }, { place, parameter }) => {
    if (place !== 'query' || parameter?.style !== 'deepObject') return false;
    const { schema, required } = resource.request.query.find(({ name }) => name === parameter.name);
    const [given, readBack] = [args.query, formIn(request.target.split('?')[1])].map(
      (each) => each?.[parameter.name],
    );
    return (given !== undefined || !required) && faultsOfValue(resource, schema, given, readBack);
  },
  'Prism reads digits in a path as both a number and a string': (call, { place, code, parameter }) => {
    if (place !== 'path' || code !== 'oneOf') return false;
    const { schema } = call.resource.request.path.find(({ name }) => name === parameter.name);
    const at = call.tool.operation.path.split('/').indexOf(`{${parameter.name}}`);
    const readBack = decodeURIComponent(call.request.target.split(/[/?]/)[at]);
    return faultsOfValue(call.resource, schema, call.args.path[parameter.name], readBack);
  },
  'Prism ignores a discriminator': async ({ root, tool, request }, { place }) =>
    place === 'body' &&
    objectionsTo(await prismOperationOf(root, tool.operation, true), request).map(({ message }) => message),
};

export async function faultsOf(call) {
  const { resource, tool, args, request } = call;
  const { body, parameters } = tool.operation;
  const faults = argumentProblems({ inputSchema: listedSchemaOf(tool.inputSchema) }, args);
  // Prism passes over what it cannot decode, so these bodies always get the second reading.
  const isDecoded = args.body !== undefined && /form|multipart|binary/.test(body.encoding);
  if (isDecoded) {
    count('bodies also read back by another parser');
    const content = resource.request.body.contents.find(({ mediaType }) => mediaType === body.mediaType);
    faults.push(...faultsOfValue(resource, content.schema, args.body, await bodyIn(request, body)));
  }
  // It also passes everything where it cannot compile a schema.
  if (args.body !== undefined && argumentProblems(tool, { ...args, body: 42 }).length > 0) {
    const { schema } =
      resource.request.body.contents.find(({ mediaType }) => mediaType === body.mediaType) ?? {};
    const objections =
      body.encoding === 'json'
        ? objectionsTo(resource, { ...request, body: '42' })
        : schema && objectionsToValue(resource, schema, 42);
    if (objections?.length === 0) faults.push('Prism accepts a number for the body');
  }

  const kinds = new Set();
  for (const { path: [place, name] = [], message, code } of objectionsTo(resource, request)) {
    // A pack leaves some of the vendor's parameters out.
    const declared = [...parameters, ...resource.request.query.map((each) => ({ ...each, in: 'query' }))];
    const parameter = declared.find((each) => each.in === place && each.name.toLowerCase() === name);
    let left;
    for (const [kind, explain] of Object.entries(DIFFERENCES)) {
      left = await explain({ ...call, isDecoded }, { place, message, code, parameter });
      if (left && kinds.add(kind)) break;
    }
    faults.push(...(left || [message]));
  }
  count('requests');
  for (const kind of kinds.size > 0 ? kinds : ['accepted by Prism']) count(kind);
  return faults;
}
