import type { ErrorObject } from 'ajv';
import { type Failure, failuresOf } from './unions.js';
import { type Fault, faultOf, sentenceOf } from './wording.js';

const PROBLEMS_MAX = 8;
const ALTERNATIVES_MAX = 4;

/** Ajv's errors as a few sentences. */
export function explain(errors: ErrorObject[]): string[] {
  const sentences = [...new Set(faultsOf(failuresOf(errors)).map(sentenceOf))];
  const more = sentences.length - PROBLEMS_MAX;
  return more > 0 ? [...sentences.slice(0, PROBLEMS_MAX), `and ${more} more`] : sentences;
}

function faultsOf(failures: Failure[]): Fault[] {
  // Ajv also reports the `if` around a fault, the trial of a name, and each item that `contains` passed over.
  const searches = new Set(
    failures.flatMap(({ error }) => (error.keyword === 'contains' ? `${error.schemaPath}/` : [])),
  );
  const telling = failures.filter(
    ({ error: { keyword, propertyName, schemaPath } }) =>
      keyword !== 'if' &&
      propertyName === undefined &&
      ![...searches].some((path) => schemaPath.startsWith(path)),
  );
  const faults = (telling.length > 0 ? telling : failures).flatMap(({ error, branches }) =>
    branches ? unionFaultsOf(error, branches.map(faultsOf)) : faultOf(error),
  );
  // A list of values says more than their type does.
  const listed = new Set(faults.filter(({ values }) => values).map(({ pointer }) => pointer));
  return faults.filter(({ pointer, values, types }) => values ?? !(types && listed.has(pointer)));
}

/** The faults of the branch that the caller most likely meant. */
function unionFaultsOf(union: ErrorObject, branches: Fault[][]): Fault[] {
  const pointer = union.instancePath;
  if (branches.length === 0 || branches.some((faults) => faults.length === 0))
    return [{ pointer, text: 'fits more than one of its forms, and must fit exactly one' }];

  const wrongKind = (fault: Fault): boolean => fault.pointer === pointer && !!(fault.types ?? fault.values);
  const ofKind = branches.filter((faults) => !faults.some(wrongKind));
  if (ofKind.length === 0) return [merged(pointer, branches.flat().filter(wrongKind))];

  // A member that takes a single value, such as `type: "card"`, tells the branches apart.
  const wrongTag = (fault: Fault): boolean =>
    fault.isTag === true && fault.pointer.lastIndexOf('/') === pointer.length;
  const tagged = ofKind.filter((faults) => !faults.some(wrongTag));
  const tags = ofKind.flat().filter(wrongTag);
  const tag = tags[0]?.pointer;
  const refusals = tags.filter((fault) => fault.pointer === tag);
  if (tag && tagged.length === 0 && refusals.length >= ofKind.length) return [merged(tag, refusals)];

  const candidates = (tagged.length > 0 ? tagged : ofKind).toSorted((a, b) => a.length - b.length);
  const [nearest = []] = candidates;
  const ways = new Set(
    candidates
      .filter((faults) => faults.length === 1)
      .flat()
      .map(sentenceOf),
  );
  if (ways.size < 2) return nearest;
  return [
    { pointer, text: `fits none of its forms (${[...ways].slice(0, ALTERNATIVES_MAX).join(', or ')})` },
  ];
}

function merged(pointer: string, faults: Fault[]): Fault {
  const types = [...new Set(faults.flatMap((fault) => fault.types ?? []))];
  const values = [...new Set(faults.flatMap((fault) => fault.values ?? []))];
  return {
    pointer,
    ...(types.length > 0 && { types, found: faults.find(({ found }) => found)?.found }),
    ...(values.length > 0 && { values }),
  };
}
