import { z } from 'zod';

/** One route, for the OpenAPI document. `query` and `body` are the schemas that its controller checks by. */
export interface Operation {
  id: string;
  summary: string;
  query?: z.ZodObject;
  body?: z.ZodType;
  /** A media type stands for a download. With no answer, the status is 204. */
  answer?: z.ZodType | 'text/csv' | 'application/jsonl';
  status?: 201;
}

/** By method and path, such as `GET /keys/{id}`. A path that does not begin with `//` is within a workspace. */
export type Operations = Record<string, Operation>;

/** The schemas that the document gives a name. */
export const NAMED = z.registry<{ id: string }>();

export function named<Schema extends z.ZodType>(id: string, schema: Schema): Schema {
  NAMED.add(schema, { id });
  return schema;
}

/** Compiles only while `fields` has each field of `T`, the optional ones too, and no other. */
export function shapeOf<T>(fields: { [Name in keyof Required<T>]: z.ZodType<T[Name]> }): z.ZodType<T> {
  return z.object(fields as z.ZodRawShape) as z.ZodType<T>;
}

export const text = z.string();
export const texts = z.array(text);
export const time = z.iso.datetime();
export const whole = z.int();
