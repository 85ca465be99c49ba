import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import { type Connection, type JsonSchema, oncePer, type Result, type Tool } from '#libs/contracts';

/** Unions of references can take time that doubles with each level of the body. */
const REFERENCES_FOLLOWED_MAX = 100_000;
const MISMATCH_LENGTH_MAX = 300;

class TooMuchWork extends Error {}

/**
 * How a 2xx body departs from what the spec declares, if it does. This goes in the ledger, so it quotes no value
 * and no key of a map. A body that cannot be checked within bounds passes.
 */
export function mismatchOf(
  { outputSchemas = {} }: Pick<Tool, 'outputSchemas'>,
  connection: Pick<Connection, 'outputDefinitions'>,
  { status, result }: { status: number; result?: Result },
): string | undefined {
  const schema = outputSchemas[status] ?? outputSchemas['2XX'];
  if (!schema || Object.keys(schema).length === 0 || status === 204) return undefined;
  if (result?.encoding !== 'json') return result ? 'body is not JSON' : 'body is empty';
  try {
    return checkerOf(connection).mismatchOf(schema, JSON.parse(result.body));
  } catch {
    // Whatever went wrong with the check, the call has had its effect and its answer must get through.
    return undefined;
  }
}

const checkerOf = oncePer(
  ({ outputDefinitions = [] }: Pick<Connection, 'outputDefinitions'>) => new Checker(outputDefinitions),
);

/** One connection's validators. They are freed with its snapshot. */
class Checker {
  private readonly ajv = new Ajv({
    strict: false,
    meta: false,
    validateSchema: false,
    ownProperties: true,
    logger: false,
    code: { optimize: false },
  });
  private readonly declaredNames = new Set<string>();
  private followed = 0;

  private readonly validatorOf = oncePer((schema: JsonSchema): ValidateFunction => {
    JSON.stringify(schema, (key, value: unknown) => (this.declaredNames.add(key), value));
    return this.ajv.compile(schema);
  });

  // Ajv would compile all that a schema can reach, which for Stripe is the whole document and takes seconds.
  constructor(definitions: JsonSchema[]) {
    this.ajv.removeKeyword('$ref').addKeyword({
      keyword: '$ref',
      compile: (ref: string) => {
        const definition = definitions[Number(ref.slice(ref.lastIndexOf('/') + 1))] ?? {};
        const follow = (...seen: Parameters<ValidateFunction>): boolean => {
          if (++this.followed > REFERENCES_FOLLOWED_MAX) throw new TooMuchWork();
          const validate = this.validatorOf(definition);
          const isValid = validate(...seen);
          follow.errors = validate.errors?.length ? [deepestOf(validate.errors)] : [];
          return isValid;
        };
        follow.errors = [] as Partial<ErrorObject>[];
        return follow;
      },
    });
  }

  mismatchOf(schema: JsonSchema, body: unknown): string | undefined {
    this.followed = 0;
    const validate = this.validatorOf(schema);
    if (validate(body)) return undefined;
    const { instancePath = '', message = 'does not fit' } = deepestOf(validate.errors ?? []);
    const steps = instancePath.split('/').slice(1);
    const path = steps.map((step) => (this.declaredNames.has(step) && !/^\d+$/.test(step) ? step : '*'));
    return `${['body', ...path].join('.')} ${message}`.slice(0, MISMATCH_LENGTH_MAX).toWellFormed();
  }
}

/** Of a union's branches, the one that got furthest is most likely the one that was meant. */
function deepestOf(errors: ErrorObject[]): Partial<ErrorObject> {
  const depthOf = ({ instancePath, keyword }: ErrorObject): number =>
    instancePath.split('/').length + (keyword === 'required' || keyword === 'additionalProperties' ? 0.5 : 0);
  return errors.toSorted((a, b) => depthOf(b) - depthOf(a))[0] ?? {};
}
