import { z } from 'zod';
import { ApprovalDecision } from './approval-decision.js';
import { idSchema, Name } from './ids.js';
import type { Home } from './keys.js';

/** `apply` checks each recipient's `events` against these. Add to the list when you announce a new type. */
export const NOTICE_TYPES = [
  'approval.requested',
  'approval.partly_approved',
  'approval.approved',
  'approval.rejected',
  'budget.threshold',
  'connection.drifted',
];

interface RecipientBase {
  name: string;
  /** Globs over the types of notice. */
  events: string[];
  /** Of the notices that concern groups of people, only those for one of these. */
  groups?: string[];
  allowPrivate: boolean;
}

export interface WebhookRecipient extends RecipientBase {
  target: 'webhook';
  url: string;
  /** Signs what is sent. */
  secret: string;
}

export interface SlackRecipient extends RecipientBase {
  target: 'slack';
  baseUrl: string;
  channel: string;
  /** The bot's token. */
  secret: string;
  /** Slack signs each press of a button with this. */
  signingSecret: string;
}

/** Somewhere that a workspace's notices go. */
export type Recipient = WebhookRecipient | SlackRecipient;

/** Something that happened in a workspace, for its recipients to hear of. */
export const Notice = z.looseObject({
  /** The same each time that one event is announced. Printable ASCII. */
  id: z.string().regex(/^[!-~]{1,255}$/),
  /** Such as `approval.requested`. */
  type: z.string(),
  at: z.iso.datetime(),
  /** A sentence for people. */
  text: z.string(),
  data: z.record(z.string(), z.unknown()),
  /** The groups of people that it concerns. */
  groups: z.array(Name).optional(),
});
export type Notice = z.infer<typeof Notice>;

const SlackMember = z.looseObject({ member: z.string(), channel: z.string() });

export const NoticeJob = z.discriminatedUnion('kind', [
  /** Becomes a delivery for each recipient that wants it, so that one's failure does not repeat another's. */
  z.looseObject({ v: z.literal(1), kind: z.literal('announce'), workspace: Name, notice: Notice }),
  z.looseObject({ v: z.literal(1), kind: z.literal('deliver'), workspace: Name, to: Name, notice: Notice }),
  /** Tells one member of a Slack channel why their press did nothing. */
  z.looseObject({
    v: z.literal(1),
    kind: z.literal('whisper'),
    workspace: Name,
    to: Name,
    ...SlackMember.shape,
    text: z.string(),
  }),
]);
export type NoticeJob = z.infer<typeof NoticeJob>;

/** A press of Approve or Reject whose signature dispatch has checked. Control decides what it is worth. */
export const Press = z.looseObject({
  v: z.literal(1),
  id: z.string(),
  workspace: Name,
  recipient: Name,
  ...SlackMember.shape,
  approvalId: idSchema('apr'),
  decision: ApprovalDecision.shape.decision,
});
export type Press = z.infer<typeof Press>;

/** The Slack message about one request, and how many decisions it shows. Stored in Redis. */
export const SlackPost = z.looseObject({
  format: z.literal(1),
  channel: z.string(),
  ts: z.string(),
  decisions: z.int(),
});
export type SlackPost = z.infer<typeof SlackPost>;

export interface SlackPosts {
  /** Keeps what `work` gives. Throws if another worker has this message in hand. */
  revise(
    home: Home,
    which: { recipient: string; approvalId: string; expiresAt: number },
    work: (post: SlackPost | undefined) => Promise<SlackPost>,
  ): Promise<void>;
}
