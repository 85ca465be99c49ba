import fc from 'fast-check';
import { argumentProblems } from '#libs/arguments';
import { imported, partsIn } from '../../../test/support/specs.js';
import { buildRequest } from './index.js';

const MULTIPART = 'multipart/form-data';
const FILE = { type: 'string', format: 'binary' };
const BYTES = Buffer.from([0, 255, 13, 10, 45, 45, 128]);
const data = BYTES.toString('base64');
const fileOf = (filename, contentType = 'application/octet-stream') => ({ data, filename, contentType });

/** Checks and builds, as policy does. */
function senderOf({ tools: [tool] }) {
  return (body) => {
    const [problem] = argumentProblems(tool, { body });
    if (problem) throw new Error(problem);
    return buildRequest(tool.operation, { body });
  };
}
const specOf = (content, bodyEncoding?, rest?) =>
  imported({ '/a': { post: { operationId: 'a', requestBody: { content } } } }, rest, {
    overlayOf: () => ({ bodyEncoding }),
  });
const multipart = (properties, encoding?) =>
  senderOf(specOf({ [MULTIPART]: { schema: { type: 'object', properties }, encoding } }));

describe('multipart', () => {
  test('fields come first, a list repeats, an object is JSON, and a file is its bytes', async () => {
    const send = multipart({ file: FILE, purpose: {}, tags: {}, meta: {} });
    const request = send({ file: data, purpose: 'żółw\r\n', tags: [1, 'b'], meta: { a: [null] } });
    expect(await partsIn(request)).toEqual([
      ['purpose', 'żółw\r\n'],
      ['tags', '1'],
      ['tags', 'b'],
      ['meta', '{"a":[null]}'],
      ['file', fileOf('file')],
    ]);
    expect(request.body.toString()).toContain('name="meta"\r\nContent-Type: application/json\r\n');
  });

  test('the encoding gives each part its type or style', async () => {
    const send = multipart(
      { photo: FILE, sdp: { type: 'string' }, link: {}, ids: {}, list: {} },
      {
        photo: { contentType: 'image/png, image/jpeg' },
        sdp: { contentType: 'application/sdp' },
        link: { style: 'deepObject' },
        ids: { style: 'form', explode: false },
        list: { contentType: 'application/json' },
      },
    );
    const request = send({ sdp: 'v=0', link: { a: { b: 'c d' } }, ids: [1, 2], list: [1], photo: data });
    expect(await partsIn(request)).toEqual([
      ['sdp', 'v=0'],
      ['link[a][b]', 'c d'],
      ['ids', '1,2'],
      ['list', '[1]'],
      ['photo', fileOf('photo', 'image/png')],
    ]);
    expect(request.body.toString()).toContain('Content-Type: application/sdp\r\n\r\nv=0');
    expect(() => send({ photo: fileOf('a', 'text/html') })).toThrow('must be one of "image/png"');
    expect(() => send({ ids: ['a,b'] })).toThrow('separates its items');
  });

  test.each([
    [{ type: 'string', contentMediaType: 'application/octet-stream' }],
    [{ type: 'string', contentEncoding: 'binary' }],
    [{ anyOf: [FILE, { type: 'null' }] }],
    [{ oneOf: [FILE, { type: 'array', items: FILE }] }],
    [{ allOf: [{ ...FILE, maxLength: 2 }] }],
  ])('%j is a file, with or without a name', async (schema) => {
    const send = multipart({ f: schema });
    expect(await partsIn(send({ f: data }))).toEqual([['f', fileOf('f')]]);
    expect(await partsIn(send({ f: fileOf('ż.pdf', 'application/pdf') }))).toEqual([
      ['f', fileOf('ż.pdf', 'application/pdf')],
    ]);
  });

  test('a list of files keeps its bound', async () => {
    const send = multipart({ f: { type: 'array', items: FILE, maxItems: 2 } });
    expect(await partsIn(send({ f: [data, { data, filename: 'b' }] }))).toEqual([
      ['f', fileOf('f')],
      ['f', fileOf('b')],
    ]);
    expect(() => send({ f: [data, data, data] })).toThrow('at most 2 items');
  });

  test('where a field takes a file or text, a string is text', async () => {
    const send = multipart({ f: { oneOf: [FILE, { type: 'string' }] } });
    expect(await partsIn(send({ f: 'abcd' }))).toEqual([['f', 'abcd']]);
    expect(await partsIn(send({ f: { data } }))).toEqual([['f', fileOf('f')]]);
  });

  test('a Swagger 2 file is a part', async () => {
    const parameters = [
      { name: 'zip', in: 'formData', type: 'file', required: true },
      { name: 'note', in: 'formData', type: 'string' },
    ];
    const swagger = { openapi: undefined, swagger: '2.0' };
    const send = senderOf(imported({ '/a': { post: { operationId: 'a', parameters } } }, swagger));
    expect(await partsIn(send({ zip: data, note: 'n' }))).toEqual([
      ['note', 'n'],
      ['zip', fileOf('zip')],
    ]);
    expect(() => send({ note: 'n' })).toThrow('body.zip is required');
  });

  test.each([
    [{ f: 'not base64!' }, 'body.f must be base64'],
    [{ f: `data:image/png;base64,${data}` }, 'body.f must be base64'],
    [{ f: { data, filename: 'a"; name="admin' } }, 'body.f.filename needs a name'],
    [{ f: { data, contentType: 'a/b\r\nX: 1' } }, 'body.f.contentType must be a media type'],
    [{ 'a\r\nb': 1 }, 'needs a name'],
    [{ F: 1 }, 'another parameter'],
  ])('%j is refused', (body, cause) => {
    expect(() => multipart({ f: FILE })(body)).toThrow(cause);
  });

  test('any content arrives whole, and the same call gives the same bytes', async () => {
    const send = multipart({ f: FILE, note: {} });
    const earlier = send({ note: '' }).body.toString();
    const notes = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constant(earlier));
    await fc.assert(
      fc.asyncProperty(fc.uint8Array(), notes, async (bytes, note) => {
        const f = Buffer.from(bytes).toString('base64');
        const request = send({ f, note });
        expect(send({ f, note })).toEqual(request);
        expect(await partsIn(request)).toEqual([
          ['note', note],
          ['f', { ...fileOf('f'), data: f }],
        ]);
      }),
      { seed: 1, numRuns: 100 },
    );
  });
});

describe('the type of a body', () => {
  const object = { schema: { type: 'object' } };
  const sent = (request) => [request.headers['content-type'], request.body];

  test.each([
    ['application/octet-stream', { schema: FILE }, data, 'application/octet-stream', BYTES],
    ['application/pdf', {}, data, 'application/pdf', BYTES],
    ['application/vnd.tcpdump.pcap', {}, data, 'application/vnd.tcpdump.pcap', BYTES],
    ['*/*', { schema: FILE }, data, 'application/octet-stream', BYTES],
    ['image/*', {}, { data, contentType: 'image/gif' }, 'image/gif', BYTES],
    ['image/jpeg', { schema: { type: 'string', format: 'byte' } }, data, 'image/jpeg', data],
    ['application/xml', {}, '<a/>', 'application/xml', '<a/>'],
    ['application/x-amz-json-1.1', object, {}, 'application/x-amz-json-1.1', '{}'],
    ['*/*', object, {}, 'application/json', '{}'],
  ])('%s with %j', (type, media, body, ...expected) => {
    expect(sent(senderOf(specOf({ [type]: media }))(body))).toEqual(expected);
  });

  test('bytes take only a type that the operation offers', () => {
    const send = senderOf(specOf({ 'image/*': {} }));
    expect(() => send(data)).toThrow('body must be an object');
    expect(() => send({ data, contentType: 'application/json' })).toThrow('must be within image/*');
  });

  test.each([
    ['form', { 'application/json': object }, { a: 1 }, 'application/x-www-form-urlencoded', 'a=1'],
    ['json', { 'application/x-www-form-urlencoded': object }, { a: 1 }, 'application/json', '{"a":1}'],
    ['json', {}, [1], 'application/json', '[1]'],
    ['text', { 'application/xml': object }, '<a/>', 'application/xml', '<a/>'],
    ['binary', { 'application/x-protobuf': object }, data, 'application/x-protobuf', BYTES],
    ['binary', { 'application/json': object, 'application/zip': {} }, data, 'application/zip', BYTES],
  ])('an overlay may choose %s for %j', (encoding, content, body, ...expected) => {
    expect(sent(senderOf(specOf(content, encoding))(body))).toEqual(expected);
  });

  test('a schema that is also a JSON body keeps its string there', () => {
    const schema = { $ref: '#/components/schemas/Note' };
    const components = { schemas: { Note: { properties: { f: FILE } } } };
    const content = { 'application/json': { schema }, [MULTIPART]: { schema } };
    const send = (encoding) => senderOf(specOf(content, encoding, { components }))({ f: { data } });
    expect(send('multipart').body.includes(BYTES)).toBe(true);
    expect(() => send(undefined)).toThrow('body.f must be a string');
  });
});
