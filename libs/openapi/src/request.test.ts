import { validateHeaderValue } from 'node:http';
import fc from 'fast-check';
import { parseJson } from '#libs/json';
import { buildRequest, importSpec, UnsendableArguments } from './index.js';

const FORM = 'application/x-www-form-urlencoded';
const seeded = { seed: 1, numRuns: 300 };

function operationOf(path, operation) {
  const paths = { [path]: { post: { operationId: 'a', ...operation } } };
  return importSpec(JSON.stringify({ openapi: '3.1.0', paths }), 'a.json').tools[0].operation;
}

/** Builds requests from the value of one parameter, `v`. */
function sender(place, settings = {}) {
  const parameters = [{ name: 'v', in: place, ...settings }];
  const operation = operationOf(place === 'path' ? '/a/{v}/z' : '/a', { parameters });
  return (v) => buildRequest(operation, { [place]: { v } });
}

function bodySender(mediaType, media = {}) {
  const operation = operationOf('/a', { requestBody: { content: { [mediaType]: media } } });
  return (body) => buildRequest(operation, { body });
}

/** Runs `check` on what was not refused, and fails if that is too little to prove anything. */
function forAllSent(values, send, check) {
  let sent = 0;
  fc.assert(
    fc.property(values, (value) => {
      let request;
      try {
        request = send(value);
      } catch (error) {
        if (error instanceof UnsendableArguments) return;
        throw error;
      }
      sent++;
      check(request, value);
    }),
    seeded,
  );
  expect(sent).toBeGreaterThan(30);
}

const awkward = fc.constantFrom(...'./\\?#&=+%,;|[]@: \t\r\n\0é🐢', '..', '%2e', '%2F', '\ud800');
const text = fc.string({ unit: fc.oneof(awkward, fc.constantFrom('a', 'B', '1')), maxLength: 5 });
const texts = fc.array(text, { minLength: 1, maxLength: 3 });
const members = fc.dictionary(text, text, { minKeys: 1, maxKeys: 2, noNullPrototype: true });
const urlOf = ({ target }) => new URL(`http://vendor.test${target}`);

describe('styles', () => {
  const values = ['s', ['s', 'm'], { min: 2, max: 9 }];

  test.each([
    ['simple', false, 's', 's,m', 'min,2,max,9'],
    ['simple', true, 's', 's,m', 'min=2,max=9'],
    ['label', false, '.s', '.s,m', '.min,2,max,9'],
    ['label', true, '.s', '.s.m', '.min=2.max=9'],
    ['matrix', false, ';v=s', ';v=s,m', ';v=min,2,max,9'],
    ['matrix', true, ';v=s', ';v=s;v=m', ';min=2;max=9'],
  ])('path, %s, explode %s', (style, explode, ...expected) => {
    const targets = values.map(sender('path', { style, explode })).map(({ target }) => target);
    expect(targets).toEqual(expected.map((segment) => `/a/${segment}/z`));
  });

  test.each([
    [undefined, undefined, 'v=s', 'v=s&v=m', 'min=2&max=9'],
    ['form', false, 'v=s', 'v=s,m', 'v=min,2,max,9'],
    ['spaceDelimited', undefined, 'v=s', 'v=s m', 'v=min 2 max 9'],
    ['pipeDelimited', undefined, 'v=s', 'v=s|m', 'v=min|2|max|9'],
    ['deepObject', undefined, 'v=s', 'v[0]=s&v[1]=m', 'v[min]=2&v[max]=9'],
  ])('query, %s, explode %s', (style, explode, ...expected) => {
    const targets = values.map(sender('query', { style, explode })).map(({ target }) => decodeURI(target));
    expect(targets).toEqual(expected.map((query) => `/a?${query}`));
  });

  test.each([
    [false, 's', 's,m', 'min,2,max,9'],
    [true, 's', 's,m', 'min=2,max=9'],
  ])('header, explode %s', (explode, ...expected) => {
    expect(values.map(sender('header', { explode })).map(({ headers }) => headers.v)).toEqual(expected);
  });

  test('a parameter with JSON content is sent as JSON', () => {
    const request = sender('query', { content: { 'application/json': {} } })({ a: [null, '&'] });
    expect(urlOf(request).searchParams.get('v')).toBe('{"a":[null,"&"]}');
  });

  test('false, zero and the empty string are sent, and null is left out', () => {
    const targets = [false, 0, '', null].map(sender('query')).map(({ target }) => target);
    expect(targets).toEqual(['/a?v=false', '/a?v=0', '/a?v=', '/a']);
  });

  test.each([[null], [[]]])('a required parameter cannot vanish as %j', (value) => {
    expect(() => sender('query', { required: true })(value)).toThrow(UnsendableArguments);
  });

  test.each([
    ['form', true, texts, (url) => url.searchParams.getAll('v')],
    ['form', true, members, (url) => Object.fromEntries(url.searchParams)],
    ['form', false, texts, (url) => url.search.slice(3).split(',').map(decodeURIComponent)],
    ['spaceDelimited', false, texts, (url) => url.searchParams.get('v').split(' ')],
    ['pipeDelimited', false, texts, (url) => url.searchParams.get('v').split('|')],
    [
      'deepObject',
      true,
      members,
      (url) =>
        Object.fromEntries([...url.searchParams].map(([key, v]) => [/^v\[([^[\]]+)\]$/.exec(key)[1], v])),
    ],
  ])('any query value in %s, explode %s, is read back as it was given (%#)', (style, explode, all, read) => {
    forAllSent(all, sender('query', { style, explode }), (request, value) => {
      expect(urlOf(request)).toMatchObject({ pathname: '/a', hash: '' });
      expect(read(urlOf(request))).toEqual(value);
    });
  });

  test.each([
    ['simple', false, (segment) => segment.split(',')],
    ['label', false, (segment) => segment.slice(1).split(',')],
    ['label', true, (segment) => segment.slice(1).split('.')],
    ['matrix', false, (segment) => segment.slice(3).split(',')],
    ['matrix', true, (segment) => segment.split(';v=').slice(1)],
  ])('any list in a path in %s, explode %s, is read back as it was given', (style, explode, split) => {
    forAllSent(texts, sender('path', { style, explode }), ({ target }, value) => {
      expect(split(target.slice(3, -2)).map(decodeURIComponent)).toEqual(value);
    });
  });
});

describe('arguments stay in their place', () => {
  test('a path value is encoded', () => {
    expect(sender('path')('top row/2?x#y').target).toBe('/a/top%20row%2F2%3Fx%23y/z');
  });

  test.each(['', '.', '..', '../admin', 'a/../b', 'a\\..\\b', '..;x'])('%j is no path value', (value) => {
    expect(() => sender('path')(value)).toThrow(/^path\.v must not be/);
  });

  test.each(
    ['simple', 'label', 'matrix'].flatMap((style) => [false, true].map((explode) => [style, explode])),
  )(
    'no value in %s, explode %s, leaves its segment, even where a proxy decodes it first',
    (style, explode) => {
      const dotted = fc.string({ unit: fc.constantFrom('.', '/', 'a'), maxLength: 4 });
      const all = fc.oneof(text, texts, members, dotted, fc.array(dotted, { maxLength: 3 }));
      forAllSent(all, sender('path', { style, explode }), (request) => {
        expect(request.target).toMatch(/^\/a\/[^/?#\\]+\/z$/);
        expect(urlOf(request).pathname).toBe(request.target);
        expect(decodeURIComponent(request.target)).not.toMatch(/[/\\]\.\.?[/\\;]/);
      });
    },
  );

  test('values that share a segment cannot spell a dot segment between them', () => {
    const operation = operationOf('/a/{name}.{type}', {});
    expect(buildRequest(operation, { path: { name: 'a', type: 'b' } }).target).toBe('/a/a.b');
    expect(() => buildRequest(operation, { path: { name: 'x/', type: '/y' } })).toThrow(UnsendableArguments);
  });

  test.each(['a\r\nx-admin: 1', 'a\nb', 'a\0', ' a', '🐢', [['a,b']]])('%j is no header value', (value) => {
    expect(() => sender('header')(value)).toThrow(/^header\.v /);
  });

  test('any header that is sent is one line, and arrives as it was given', () => {
    forAllSent(text, sender('header'), ({ headers }, value) => {
      validateHeaderValue('v', headers.v);
      expect(headers).toEqual({ v: value.trim() });
    });
  });

  test.each(['limit', 'LIMIT', 'limit[]', 'beta'])('an exploded object cannot set %s', (name) => {
    const parameters = ['limit', 'filter'].map((each) => ({ name: each, in: 'query' }));
    const send = (filter) =>
      buildRequest(operationOf('/a?beta=true#x', { parameters }), { query: { filter } });
    expect(send({ colour: 'red' }).target).toBe('/a?beta=true&colour=red');
    expect(() => send({ [name]: 1 })).toThrow('would read as another parameter');
  });

  test.each([{ 'card[cvc]': 1 }, { Amount: 9 }, { card: { 'a][cvc': 1 } }])('a form refuses %j', (body) => {
    const send = bodySender(FORM, { schema: { properties: { amount: {}, card: {} } } });
    expect(() => send(body)).toThrow(UnsendableArguments);
  });

  test('a value that would swell past the limit is refused', () => {
    expect(() => sender('query')('x'.repeat(70_000))).toThrow('query.v is too long to send');
    const body = { ['k'.repeat(100_000)]: Array(100_000).fill(0) };
    expect(() => bodySender(FORM)(body)).toThrow('is too long to send');
  });
});

describe('bodies', () => {
  test('a form is sent as a form', () => {
    const { headers, body } = bodySender(FORM)({ memo: 'a&b +1', qty: 3 });
    expect(headers['content-type']).toBe(FORM);
    expect(Object.fromEntries(new URLSearchParams(body))).toEqual({ memo: 'a&b +1', qty: '3' });
  });

  test('any flat form is read back as it was given', () => {
    forAllSent(members, bodySender(FORM), ({ body }, value) => {
      expect(Object.fromEntries(new URLSearchParams(body))).toEqual(value);
    });
  });

  test('a form repeats the key for a list, brackets what is nested, and obeys its encoding', () => {
    const send = bodySender(FORM, { encoding: { expand: { style: 'deepObject' } } });
    const { body } = send({ url: ['a', 'b'], items: [{ price: 'p' }], expand: ['x'], note: null });
    expect(decodeURI(body)).toBe('url=a&url=b&items[0][price]=p&expand[0]=x&note=');
  });

  test('text is sent as it is', () => {
    expect(bodySender('text/markdown')('# "A"\n')).toMatchObject({
      headers: { 'content-type': 'text/markdown' },
      body: '# "A"\n',
    });
  });

  test('JSON is preferred, both ways', () => {
    const content = { 'application/xml': {}, [FORM]: {}, 'application/json': {} };
    const operation = operationOf('/a', { requestBody: { content }, responses: { 200: { content } } });
    expect(buildRequest(operation, { body: {} }).headers).toEqual({
      accept: 'application/json',
      'content-type': 'application/json',
    });
    expect(buildRequest(operation, {})).toEqual({
      method: 'POST',
      target: '/a',
      headers: { accept: 'application/json' },
    });
  });
});

test.each(['4611686018427387905', '1.50'])('%s keeps its digits in every place', (digits) => {
  const number = parseJson(digits);
  expect(sender('path')(number).target).toBe(`/a/${digits}/z`);
  expect(sender('query')([number]).target).toBe(`/a?v=${digits}`);
  expect(sender('header')(number).headers.v).toBe(digits);
  expect(bodySender(FORM)({ ledger: number }).body).toBe(`ledger=${digits}`);
  expect(bodySender('application/json')({ ledger: number }).body).toBe(`{"ledger":${digits}}`);
});
