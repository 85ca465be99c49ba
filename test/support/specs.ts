import { importSpec } from '#libs/openapi';

/** Imports a document that has these `paths`. */
export const imported = (paths, rest = {}, options = {}) =>
  importSpec(JSON.stringify({ openapi: '3.0.3', paths, ...rest }), 'a.json', options);

/** The members of a multipart body, as the platform's own parser reads them. A file's `data` is base64. */
export async function partsIn({ headers, body }) {
  const form = await new Response(body, { headers: { 'content-type': headers['content-type'] } }).formData();
  const read = async (file) => ({
    data: Buffer.from(await file.arrayBuffer()).toString('base64'),
    filename: file.name,
    contentType: file.type,
  });
  return Promise.all(
    [...form].map(async ([name, value]) => [name, typeof value === 'string' ? value : await read(value)]),
  );
}
