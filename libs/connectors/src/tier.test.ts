import { chooseTier, TIER_QUESTIONS, withTierRecord } from './index.js';

/** Answers each question with the next letter, and gives what was asked. */
function walk(letters) {
  const answers = {};
  for (const letter of letters) answers[chooseTier(answers).ask] = letter === 'y';
  return { asked: Object.keys(answers).join(' '), ...chooseTier(answers) };
}

test.each([
  ['yy', 'risky onlyThirdParty', 'stop'],
  ['yny', 'risky onlyThirdParty oneRequest', 'native'],
  ['ynny', 'risky onlyThirdParty oneRequest sequence', 'trusted_worker'],
  ['ynnn', 'risky onlyThirdParty oneRequest sequence', 'unsupported'],
  ['nyy', 'risky needsReceipt oneRequest', 'native'],
  ['nyny', 'risky needsReceipt oneRequest sequence', 'trusted_worker'],
  ['nynn', 'risky needsReceipt oneRequest sequence', 'unsupported'],
  ['nny', 'risky needsReceipt broker', 'federated'],
  ['nnny', 'risky needsReceipt broker remoteMcp', 'federated'],
  ['nnnny', 'risky needsReceipt broker remoteMcp oneRequest', 'native'],
  ['nnnnny', 'risky needsReceipt broker remoteMcp oneRequest sequence', 'trusted_worker'],
  ['nnnnnn', 'risky needsReceipt broker remoteMcp oneRequest sequence', 'unsupported'],
])('%s asks %s, and gives %s', (letters, asked, tier) => {
  expect(walk(letters)).toMatchObject({ asked, tier });
});

test('federation is chosen exactly where it is on offer, and neither risk nor the receipt forbids it', () => {
  const questions = Object.keys(TIER_QUESTIONS);
  for (let bits = 0; bits < 2 ** questions.length; bits++) {
    const answers = Object.fromEntries(questions.map((each, at) => [each, Boolean(bits & (1 << at))]));
    const { risky, needsReceipt, broker, remoteMcp } = answers;
    expect(chooseTier(answers).tier === 'federated').toBe(!risky && !needsReceipt && (broker || remoteMcp));
  }
});

describe('CONNECTOR.md', () => {
  const record = (tier, note) => ({ tier, reason: 'Why.', note, answers: { risky: false }, sources: ['https://a.example/'] });

  it('has its record replaced in place, and keeps the rest with its line endings', () => {
    const first = `${withTierRecord('\uFEFF# Shop\r\n\r\nOurs.\r\n', 'shop', record('native'))}\r\nLater.\r\n`;
    const second = withTierRecord(first, 'shop', record('federated'));
    expect(second).toMatch(/^\uFEFF# Shop\r\n\r\nOurs\.\r\n[^]*\*\*federated\*\*[^]*\r\nLater\.\r\n$/);
    expect(second).not.toMatch(/native|[^\r]\n/);
    expect(withTierRecord(second, 'shop', record('federated'))).toBe(second);
  });

  it('keeps a record that someone has edited', () => {
    const edited = withTierRecord(undefined, 'shop', record('native')).replace('Why.', 'Why. Legal agreed.');
    const after = withTierRecord(withTierRecord(edited, 'shop', record('stop')), 'shop', record('federated'));
    expect(after).toMatch(/\*\*federated\*\*[^]*## Earlier tier[^]*\*\*native\*\*[^]*Legal agreed/);
    expect(after).not.toContain('stop');
  });

  it('takes a note as text', () => {
    const noted = withTierRecord(undefined, 'shop', record('native', '$& <!-- tier:end -->\n# x'));
    expect(noted).toContain('Why. $& &lt;!-- tier:end --> # x\n');
    expect(withTierRecord(noted, 'shop', record('native'))).toBe(withTierRecord(undefined, 'shop', record('native')));
  });
});
