import { project } from './projection.js';

describe('a projection', () => {
  const value = {
    a: { x: 1, y: 2 },
    list: [{ x: 1, y: 2 }],
    map: { k: { x: 1, y: 2 } },
    whole: { y: 2 },
    rest: 1,
  };
  const onlyX = { properties: { x: { type: 'integer' } } };

  it('keeps what is declared, at every depth', () => {
    const properties = {
      a: onlyX,
      list: { items: onlyX },
      map: { additionalProperties: onlyX },
      whole: {},
      rest: false,
    };
    expect(project({ properties }, value)).toEqual({
      value: { a: { x: 1 }, list: [{ x: 1 }], map: { k: { x: 1 } }, whole: { y: 2 } },
    });
  });

  it('lets no member through inside a list where an object was declared', () => {
    expect(project({ properties: { list: onlyX } }, value)).toEqual({ value: { list: [{ x: 1 }] } });
  });

  it('lets no member through inside an object where a list was declared', () => {
    expect(project({ properties: { a: { items: onlyX } } }, value)).toEqual({ value: { a: {} } });
  });

  it('is empty with no schema, and a fault where the value does not fit', () => {
    expect(project(undefined, value)).toEqual({ value: {} });
    expect(project({ properties: { rest: { type: 'string' } } }, value).fault).toContain('rest');
  });
});
