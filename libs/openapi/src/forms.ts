import type { HttpBody, HttpField } from '#libs/contracts';
import {
  type Document,
  follow,
  listOf,
  type Mapping,
  mappingOf,
  propertiesOf,
  textOf,
  Unusable,
} from './document.js';
import { fileFormsOf, isBinary } from './file-schemas.js';
import { BYTES, essenceOf, isJson, isTextual, MULTIPART } from './media.js';
import { styleOf } from './parameters.js';

interface Form {
  wire: HttpBody;
  schema: unknown;
}

/** What a field's schema admits, with its alternatives laid side by side. */
interface Kinds {
  file: boolean;
  /** The schemas of its lists of files. */
  lists: Mapping[];
  others: Mapping[];
}

const COMBINATIONS = ['allOf', 'anyOf', 'oneOf'];
const PARTS_MAX = 1000;

export function hasFiles(document: Document, media: Mapping): boolean {
  return propertiesOf(document, media.schema, COMBINATIONS).some(([, schema]) =>
    takesFile(kindsOf(document, schema, [])),
  );
}

export function formOf(document: Document, mediaType: string, media: Mapping): Form {
  const fields = namesOf(document, media).map((name) => fieldOf(name, media));
  return { wire: { mediaType, encoding: 'form', fields }, schema: objectSchemaOf(document, media) };
}

export function multipartOf(document: Document, mediaType: string, media: Mapping): Form {
  const properties = propertiesOf(document, media.schema, COMBINATIONS);
  const fields = namesOf(document, media).map((name): HttpField => {
    const declared = properties.filter(([each]) => each === name).map(([, schema]) => schema);
    const types = typesOf(document, media, name, declared[0]);
    const kinds = declared.map((schema) => kindsOf(document, schema, types));
    const takesText = kinds.some(({ others }) => others.some(({ type }) => [type].flat().includes('string')));
    return {
      ...fieldOf(name, media),
      ...(types.length > 0 && { types }),
      ...(kinds.some(takesFile) && { file: takesText ? 'object' : 'any' }),
    };
  });
  const files = new Map(fields.filter(({ file }) => file).map((field) => [field.name, field]));
  const schema = objectSchemaOf(document, media);
  // A boundary that the document gives is only an example.
  const plain = mediaType.includes('*') ? MULTIPART : mediaType.replace(/;\s*boundary=[^;]*/i, '');
  return {
    wire: { mediaType: plain, encoding: 'multipart', fields },
    schema: files.size > 0 ? withFiles(document, schema, files) : schema,
  };
}

function objectSchemaOf(document: Document, { schema }: Mapping): unknown {
  const isObject = [follow(document, schema).type ?? 'object'].flat().includes('object');
  return schema !== undefined && isObject ? schema : { type: 'object' };
}

function namesOf(document: Document, { schema, encoding }: Mapping): string[] {
  const declared = propertiesOf(document, schema, COMBINATIONS).map(([name]) => name);
  return [...new Set([...declared, ...Object.keys(mappingOf(encoding))])];
}

function fieldOf(name: string, media: Mapping): HttpField {
  const encoding = mappingOf(mappingOf(media.encoding)[name]);
  if (['style', 'explode', 'allowReserved'].some((key) => key in encoding))
    return { name, ...styleOf(name, encoding, 'query') };
  return { name, style: isJson(textOf(encoding.contentType)) ? 'json' : 'auto', explode: true };
}

function typesOf(document: Document, media: Mapping, name: string, schema: unknown): string[] {
  const { contentType = follow(document, schema).contentMediaType } = mappingOf(
    mappingOf(media.encoding)[name],
  );
  // For a part, this type only says that it is a file.
  return textOf(contentType)
    .split(',')
    .map((each) => (essenceOf(each) === BYTES ? '*/*' : each.trim()))
    .filter((each) => /^[ -~]+$/.test(each) && essenceOf(each).includes('/'));
}

function takesFile({ file, lists }: Kinds): boolean {
  return file || lists.length > 0;
}

function kindsOf(document: Document, schema: unknown, types: string[]): Kinds {
  // OpenAPI 3.1 says no more of a file than the type of its part.
  const isTypedAsBytes = types.length > 0 && !types.some((type) => isTextual(type) || isJson(type));
  const isFile = (shape: Mapping): boolean =>
    isBinary(shape) ||
    (isTypedAsBytes && (shape.type ?? 'string') === 'string' && !shape.format && !shape.contentEncoding);
  const kinds: Kinds = { file: false, lists: [], others: [] };
  for (const shape of alternativesOf(document, schema)) {
    if (isFile(shape)) kinds.file = true;
    else if (shape.items && alternativesOf(document, shape.items).some(isFile)) kinds.lists.push(shape);
    else kinds.others.push(shape);
  }
  return kinds;
}

function alternativesOf(document: Document, schema: unknown): Mapping[] {
  const parts = new Set([schema]);
  const alternatives: Mapping[] = [];
  for (const part of parts) {
    const shape = follow(document, part);
    const wrapped = listOf(shape.allOf).length === 1 ? listOf(shape.allOf) : [];
    const inner = isBinary(shape) ? [] : [...listOf(shape.anyOf), ...listOf(shape.oneOf), ...wrapped];
    for (const each of inner) parts.add(each);
    if (inner.length === 0) alternatives.push(shape);
  }
  return alternatives;
}

/** A copy of a body's schema in which files are base64. The original may also describe a JSON body. */
function withFiles(document: Document, root: unknown, files: Map<string, HttpField>): unknown {
  let parts = 0;
  const rewrite = (schema: unknown, above: unknown[]): unknown => {
    if (above.includes(schema)) return {};
    if (++parts > PARTS_MAX) throw new Unusable(`its multipart body combines over ${PARTS_MAX} schemas`);
    const shape = { ...follow(document, schema) };
    for (const keyword of COMBINATIONS.filter((each) => each in shape))
      shape[keyword] = listOf(shape[keyword]).map((each) => rewrite(each, [...above, schema]));
    const properties = Object.entries(mappingOf(shape.properties)).map(([name, each]) => {
      const field = files.get(name);
      return [name, field ? fileSchemaOf(document, each, field) : each];
    });
    return properties.length > 0
      ? { ...shape, properties: Object.fromEntries(properties) as Mapping }
      : shape;
  };
  return rewrite(root, []);
}

function fileSchemaOf(document: Document, schema: unknown, { types = [], file }: HttpField): unknown {
  const kinds = kindsOf(document, schema, types);
  if (!takesFile(kinds)) return schema;
  const forms = fileFormsOf(types, file === 'object');
  const lists = kinds.lists.map(({ minItems, maxItems }) => ({
    type: 'array',
    items: { anyOf: forms },
    minItems,
    maxItems,
  }));
  const { description, readOnly } = follow(document, schema);
  return { description, readOnly, anyOf: [...(kinds.file ? forms : []), ...lists, ...kinds.others] };
}
