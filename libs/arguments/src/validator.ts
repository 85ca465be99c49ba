import { Ajv, type ErrorObject } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { type JsonSchema, messageOf, oncePer } from '#libs/contracts';
import { EXACT_KEYWORDS } from './keywords.js';
import type { Subject } from './subject.js';
import { markUnions } from './unions.js';

type Errors = (subject: Subject) => ErrorObject[];

interface Validator {
  /** Whether its work is at most the size of the schema times the size of the value. */
  isLinear: boolean;
  /** Gives the verdict, and stops at the first fault. */
  firstErrors: Errors;
  /** Finds every fault. Compiled when a call first needs it. */
  thorough: () => Errors;
}

/** A schema's validator, or why it has none. */
export const validatorOf = oncePer((schema: JsonSchema): Validator | string => {
  try {
    let thorough: Errors | undefined;
    return {
      isLinear: !/"(pattern|patternProperties|\$ref|\$dynamicRef|\$recursiveRef)":/.test(
        JSON.stringify(schema),
      ),
      firstErrors: compile(schema, false),
      thorough: () => (thorough ??= compile(schema, true)),
    };
  } catch (error) {
    return `input schema cannot be compiled: ${messageOf(error).slice(0, 200).toWellFormed()}`;
  }
});

/** Why no call could be checked against `schema`, if that is so. */
export function schemaProblem(schema: JsonSchema): string | undefined {
  const validator = validatorOf(schema);
  return typeof validator === 'string' ? validator : undefined;
}

// An Ajv of its own for each schema: `$id`s cannot collide, and all is freed with the snapshot.
function compile({ $schema, ...schema }: JsonSchema, allErrors: boolean): Errors {
  const Dialect = typeof $schema === 'string' && $schema.includes('/draft-0') ? Ajv : Ajv2020;
  const ajv = new Dialect({
    allErrors,
    verbose: true,
    passContext: true,
    ownProperties: true,
    strict: false,
    meta: false,
    validateSchema: false,
    validateFormats: false,
    inlineRefs: false,
    logger: false,
    code: { optimize: false },
  });
  for (const definition of EXACT_KEYWORDS) ajv.removeKeyword(definition.keyword).addKeyword(definition);
  if (allErrors) markUnions(ajv);
  // With `$async`, Ajv would answer with a promise, which is truthy.
  const validate = ajv.compile({ ...schema, $async: false });
  return (subject) => {
    const errors = validate.call(subject, subject.view) ? [] : (validate.errors ?? []);
    // The errors hold the arguments, which must not stay with a cached validator.
    validate.errors = null;
    return errors;
  };
}
