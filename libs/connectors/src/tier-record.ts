import { createHash } from 'node:crypto';
import { TIER_QUESTIONS, type TierAnswers, type TierChoice, type TierQuestion } from './tier.js';

export interface TierRecord extends TierChoice {
  answers: TierAnswers;
  /** In the words of whoever answered. */
  note?: string;
  sources: string[];
}

const SECTION = /<!-- tier:begin (\w+) -->\n([^]*?)<!-- tier:end -->/;

/** `CONNECTOR.md` with `record` in it. All else stays, and so does an earlier record that someone has edited. */
export function withTierRecord(before: string | undefined, name: string, record: TierRecord): string {
  const newline = before?.includes('\r\n') ? '\r\n' : '\n';
  const text = before?.replaceAll('\r\n', '\n') ?? `# ${name}\n`;
  const body = bodyOf(record);
  const section = `<!-- tier:begin ${digestOf(body)} -->\n${body}<!-- tier:end -->`;
  const after = SECTION.test(text)
    ? text.replace(SECTION, (_, digest: string, old: string) =>
        digest === digestOf(old) ? section : `${section}\n${old.replace('## Tier', '## Earlier tier').trimEnd()}`,
      )
    : `${text.trimEnd()}\n\n${section}\n`;
  return after.replaceAll('\n', newline);
}

function bodyOf({ tier, target, reason, note, answers, sources }: TierRecord): string {
  const asked = Object.entries(answers).map(
    ([question, isYes]) => `- ${TIER_QUESTIONS[question as TierQuestion]} ${isYes ? 'Yes' : 'No'}.`,
  );
  const paragraphs = [
    '## Tier',
    `Answer: **${tier}**${target ? `, with \`target\` ${target}` : ''}`,
    `Reason: ${reason}${note ? ` ${inert(note)}` : ''}`,
    asked.join('\n'),
    'Vendor sources:',
    sources.map((url) => `- <${url}>`).join('\n'),
  ];
  return `\n${paragraphs.join('\n\n')}\n\n`;
}

function inert(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, ' ').replaceAll('<', '&lt;');
}

function digestOf(body: string): string {
  return createHash('sha256').update(body).digest('hex').slice(0, 12);
}
