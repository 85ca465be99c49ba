import { deciderOf } from '#libs/contracts';
import type { ApprovalNews } from './approval.js';

// Slack's limit for one piece of text.
const TEXT_LENGTH_MAX = 3000;
const DECISIONS_SHOWN_MAX = 20;
// What Slack reads as markup, and what would not be seen or would reorder what is.
const UNSAFE = /[<>&\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** A sentence, with no mention, link or formatting. */
export function textMessage(text: string) {
  const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return { text: escaped, blocks: [paragraph(text)], parse: 'none' as const };
}

/** A request as it stands. It has buttons only while it is pending. */
export function approvalMessage(news: ApprovalNews) {
  const { id, state, agent, tool, decisions, policies } = news;
  const shown = shownArguments(news.arguments);
  const headline = textMessage(`${standingOf(news)}: agent ${agent} calls ${tool}`);
  const words = decisions.slice(-DECISIONS_SHOWN_MAX).map((decided) => {
    const { decision, groups, reason } = decided;
    return paragraph(
      `${deciderOf(decided)} ${decision} for ${groups.join(' and ')}${reason ? `: ${reason}` : '.'}`,
    );
  });
  // Nobody is offered Approve for arguments that they cannot see in full.
  const buttons = [...(shown ? [button('Approve', 'primary', id)] : []), button('Reject', 'danger', id)];
  return {
    ...headline,
    blocks: [
      ...headline.blocks,
      ...(news.case ? [paragraph(caseLineOf(news.case))] : []),
      shown
        ? preformatted(shown)
        : paragraph(`The arguments cannot be shown here. Run: counterfoil approvals show ${id}`),
      ...(news.url === undefined ? [] : [link('Open in the console', news.url)]),
      ...words,
      {
        type: 'context' as const,
        elements: [plain(`${id} · expires ${news.expiresAt} · held by ${policies.join(', ')}`)],
      },
      ...(state === 'pending' ? [{ type: 'actions' as const, elements: buttons }] : []),
    ],
  };
}

function caseLineOf({ id, definition, binding, openedBy, scope }: NonNullable<ApprovalNews['case']>): string {
  const shown = shownArguments(scope) ?? 'too long to show here';
  return `For ${binding} of case ${id} (${definition}), opened by ${openedBy}. Its scope is ${shown}`;
}

function standingOf({ state, waitingFor }: ApprovalNews): string {
  if (state === 'pending') return `Waiting for ${waitingFor.join(' and ')}`;
  return { approved: 'Approved', spent: 'Approved', rejected: 'Rejected', expired: 'Expired' }[state];
}

/** The same JSON value: the gateway writes no space between tokens, so these marks are only inside strings. */
function shownArguments(json: string | undefined): string | undefined {
  const spelt = json?.replace(UNSAFE, (mark) =>
    mark.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  );
  return spelt !== undefined && spelt.length <= TEXT_LENGTH_MAX ? spelt : undefined;
}

function plain(text: string) {
  const fitted =
    text.length > TEXT_LENGTH_MAX ? `${text.slice(0, TEXT_LENGTH_MAX - 1).toWellFormed()}…` : text;
  return { type: 'plain_text' as const, text: fitted, emoji: false };
}

function paragraph(text: string) {
  return { type: 'section' as const, text: plain(text) };
}

function preformatted(text: string) {
  const block = { type: 'rich_text_preformatted' as const, elements: [{ type: 'text' as const, text }] };
  return { type: 'rich_text' as const, elements: [block] };
}

function link(text: string, url: string) {
  const section = { type: 'rich_text_section' as const, elements: [{ type: 'link' as const, text, url }] };
  return { type: 'rich_text' as const, elements: [section] };
}

function button(label: 'Approve' | 'Reject', style: 'primary' | 'danger', value: string) {
  return { type: 'button' as const, action_id: label.toLowerCase(), text: plain(label), style, value };
}
