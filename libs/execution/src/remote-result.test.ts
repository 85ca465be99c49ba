import { quotable, remoteResultOf } from './remote-result.js';

const VIEWED = { response: { redact: [['ssn']], judged: { keep: [], drop: [['ssn']] } } };
const text = (said) => ({ type: 'text', text: said });
const shown = (tool, given) => JSON.parse(remoteResultOf(tool, given).shown().body);

it("takes the gateway's keys out of each block of content too", () => {
  const block = { ...text('hi'), _meta: { 'Counterfoil/receipt': {}, own: 1 } };
  expect(shown({}, { resultType: 'complete', content: [block] })).toEqual({
    content: [{ ...block, _meta: { own: 1 } }],
  });
});

it('lets nothing past a view that could repeat a redacted field', () => {
  const content = [text('The ssn is 7.'), text('{"ssn":7}'), { type: 'image', data: 'Nw==' }];
  expect(shown(VIEWED, { content, _meta: { ssn: 7 } })).toEqual({ content: [text('{"ssn":"[redacted]"}')] });
  expect(shown(VIEWED, { content: [content[0]] }).content[0].text).toContain('withheld');
  expect(shown(VIEWED, { isError: true, content: [text('No such page.')] })).toEqual({
    isError: true,
    content: [text('No such page.')],
  });
  expect([quotable(VIEWED, 'Reading SSN 7'), quotable(VIEWED, 'Reading')]).toEqual([undefined, 'Reading']);
});
