import { isValidSlackRequest } from '@slack/bolt';
import fc from 'fast-check';
import { newId } from '#libs/contracts';
import { stringifyJson } from '#libs/json';
import { pressForm, SLACK_SIGNING_SECRET, slackHeaders } from '../../../test/support/slack.js';
import { approvalMessage, checkSlackSignature, pressIn, textMessage } from './index.js';

const id = newId('apr');
const messageFor = (args, more = {}) =>
  approvalMessage({
    id,
    state: 'pending',
    agent: 'support',
    tool: 'shop.createRefund',
    waitingFor: ['finance'],
    decisions: [],
    policies: ['large-refunds'],
    expiresAt: '2030-01-01T00:00:00.000Z',
    arguments: args && stringifyJson(args),
    ...more,
  });
const shownIn = ({ blocks }) => blocks.find(({ type }) => type === 'rich_text').elements[0].elements[0].text;
const buttonsIn = ({ blocks }) => blocks.find(({ type }) => type === 'actions').elements;

describe('a message', () => {
  it("shows any of an agent's text as the same JSON value, with nothing that Slack or the eye would obey", () => {
    const tricks = [
      '<!channel>',
      '<@U0FINANCE>',
      '<http://127.0.0.1|bank>',
      '&lt;',
      '\\',
      '\u202e',
      '\u{e0041}',
      '\n',
    ];
    const text = fc.array(fc.oneof(fc.constantFrom(...tricks), fc.string({ unit: 'binary', maxLength: 4 })));
    fc.assert(
      fc.property(text, (parts) => {
        const args = { body: { [parts.join('')]: parts } };
        const message = messageFor(args);
        expect(JSON.parse(shownIn(message))).toEqual(args);
        expect(JSON.stringify(message)).not.toMatch(/[<>&\p{Cf}]|mrkdwn/u);
      }),
      { seed: 4 },
    );
  });

  it.each([
    ['too long to show', { body: { note: 'x'.repeat(3000) } }],
    ['too long once spelt out', { body: { note: '<'.repeat(600) } }],
    ['not at hand', undefined],
  ])('offers no Approve for arguments that are %s', (_, args) => {
    const message = messageFor(args);
    expect(buttonsIn(message).map(({ action_id }) => action_id)).toEqual(['reject']);
    expect(JSON.stringify(message)).toContain(`counterfoil approvals show ${id}`);
  });

  it("stays within Slack's 50 blocks and 3,000 characters", () => {
    const decisions = Array(60).fill({ person: 'a', decision: 'approved', groups: ['finance'] });
    const { blocks } = messageFor({}, { decisions, policies: Array(100).fill('p'.repeat(256)) });
    expect(blocks.length).toBeLessThanOrEqual(50);
    expect(blocks.find(({ type }) => type === 'context').elements[0].text).toHaveLength(3000);
  });

  it('escapes the text that Slack shows in a notification', () => {
    expect(textMessage('<!here> R&D').text).toBe('&lt;!here&gt; R&amp;D');
  });
});

describe('a press', () => {
  const [approve, reject] = buttonsIn(messageFor({}));
  const form = pressForm('U0FINANCE', approve);
  const now = 1_800_000_000_000;

  it.each([
    ['good', form, {}],
    ['good', form, { at: now - 299_000 }],
    ['stale', form, { at: now - 301_000 }],
    ['bad_signature', form, { secret: 'another' }],
    ['bad_signature', `${form}&`, {}],
  ])("is %s here, and Slack's own library agrees (%#)", (expected, body, signing) => {
    const headers = slackHeaders(form, { at: now, ...signing });
    const posted = { headers, body: Buffer.from(body), receivedAt: now };
    expect(checkSlackSignature(posted, SLACK_SIGNING_SECRET)).toBe(expected);
    const timestamp = Number(headers['x-slack-request-timestamp']);
    const theirs = { ...headers, 'x-slack-request-timestamp': timestamp };
    expect(
      isValidSlackRequest({
        signingSecret: SLACK_SIGNING_SECRET,
        body,
        headers: theirs,
        nowMilliseconds: now,
      }),
    ).toBe(expected === 'good');
  });

  it('is stale if it is dated in the future', () => {
    const posted = {
      headers: slackHeaders(form, { at: now + 301_000 }),
      body: Buffer.from(form),
      receivedAt: now,
    };
    expect(checkSlackSignature(posted, SLACK_SIGNING_SECRET)).toBe('stale');
  });

  it('names the member, the request and the decision', () => {
    expect(pressIn(Buffer.from(form))).toMatchObject({
      member: 'U0FINANCE',
      approvalId: id,
      decision: 'approved',
    });
    expect(pressIn(Buffer.from(pressForm('U0FINANCE', reject))).decision).toBe('rejected');
  });

  it.each([
    '',
    'ssl_check=1',
    'payload=%7B',
    'payload=null',
    pressForm('U0FINANCE', { action_id: 'other', value: id }),
  ])('is not found in anything else (%#)', (body) => expect(pressIn(Buffer.from(body))).toBeUndefined());
});
