import { type Mapping, mappingOf, stringsOf, textOf } from './document.js';
import { essenceOf, FORM, MULTIPART } from './media.js';

const STYLES = new Map([
  ['ssv', 'spaceDelimited'],
  ['tsv', 'tabDelimited'],
  ['pipes', 'pipeDelimited'],
]);

/** Respells a Swagger 2 operation's inputs as OpenAPI 3 has them. `declared` holds no `$ref`. */
export function upgradeInputs(
  declared: Mapping[],
  consumes: unknown,
): { parameters: Mapping[]; requestBody?: Mapping } {
  const mediaTypes = stringsOf(consumes);
  const body = declared.find((each) => each.in === 'body');
  const fields = declared.filter((each) => each.in === 'formData');
  const parameters = declared
    .filter((each) => each.in !== 'body' && each.in !== 'formData')
    .map((each) => ({ ...each, ...styleOf(each), schema: schemaOf(each) }));
  if (body) {
    const offered = mediaTypes.length > 0 ? mediaTypes : ['application/json'];
    const content = Object.fromEntries(offered.map((type) => [type, { schema: body.schema }]));
    return { parameters, requestBody: { ...body, content } };
  }
  return {
    parameters,
    requestBody: fields.length > 0 ? formOf(fields, mediaTypes.map(essenceOf)) : undefined,
  };
}

function formOf(fields: Mapping[], mediaTypes: string[]): Mapping {
  const isFile = (field: Mapping): boolean => field.type === 'file' || mappingOf(field.items).type === 'file';
  const multipart = fields.some(isFile) || (mediaTypes.includes(MULTIPART) && !mediaTypes.includes(FORM));
  const byName = (each: Mapping[], valueOf: (field: Mapping) => Mapping): Mapping =>
    Object.fromEntries(each.map((field) => [textOf(field.name), valueOf(field)]));
  const required = fields.filter((field) => field.required === true).map((field) => field.name);
  const schema = {
    type: 'object',
    properties: byName(fields, schemaOf),
    required,
    additionalProperties: false,
  };
  const encoding = byName(
    fields.filter((field) => field.type === 'array'),
    styleOf,
  );
  return {
    required: required.length > 0,
    content: { [multipart ? MULTIPART : FORM]: { schema, encoding } },
  };
}

// A parameter is its own schema, but for `required`, which there is a boolean.
function schemaOf({ schema, required, ...parameter }: Mapping): Mapping {
  return { ...parameter, ...mappingOf(schema) };
}

function styleOf(parameter: Mapping): Mapping {
  const format = textOf(parameter.collectionFormat);
  const inQuery = parameter.in === 'query' || parameter.in === 'formData';
  return {
    style: STYLES.get(format) ?? (inQuery ? 'form' : 'simple'),
    explode: inQuery && format === 'multi',
    ...(parameter['x-ms-skip-url-encoding'] === true && { allowReserved: true }),
  };
}
