import { _, type Ajv, type CodeKeywordDefinition, type ErrorObject } from 'ajv';

/** An error, and for `anyOf` or `oneOf` the errors of each branch that was tried. */
export interface Failure {
  error: ErrorObject;
  branches?: Failure[][];
}

/** Ajv lists the errors of all branches in one row. This has it mark where a union and each branch start. */
export function markUnions(ajv: Pick<Ajv, 'getKeyword' | 'removeKeyword' | 'addKeyword'>): void {
  for (const keyword of ['anyOf', 'oneOf']) {
    const original = ajv.getKeyword(keyword) as CodeKeywordDefinition;
    ajv.removeKeyword(keyword);
    ajv.addKeyword({
      ...original,
      error: { message: keyword, params: ({ params }) => _`{mark: ${params.mark ?? 'end'}}` },
      code(cxt) {
        const subschema = cxt.subschema.bind(cxt);
        cxt.error(true, { mark: 'start' });
        cxt.subschema = (...branch) => {
          cxt.error(true, { mark: 'branch' });
          return subschema(...branch);
        };
        original.code(cxt);
      },
    });
  }
}

export function failuresOf(errors: ErrorObject[]): Failure[] {
  const top: Failure[] = [];
  const open: Failure[][][] = [];
  for (const error of errors) {
    const mark: unknown = error.params.mark;
    if (mark === 'start') open.push([]);
    else if (mark === 'branch') open.at(-1)?.push([]);
    else {
      const branches = mark === 'end' ? open.pop() : undefined;
      (open.at(-1)?.at(-1) ?? top).push({ error, branches });
    }
  }
  return top;
}
