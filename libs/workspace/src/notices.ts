import { matchesGlob } from '#libs/cel';
import { NOTICE_TYPES, type Person, type Recipient } from '#libs/contracts';
import { baseUrlOf } from './base-url.js';
import { RecipientSection } from './schema/notices.js';
import { didYouMean } from './words.js';
import type { Place } from './yaml/place.js';

const RECIPIENTS_MAX = 32;

export function compileNotices(section: Place, people: Person[] = []): Recipient[] {
  if (section.keys.length > RECIPIENTS_MAX) section.problem(`must have at most ${RECIPIENTS_MAX} recipients`);
  const known = new Set(people.flatMap(({ groups }) => groups));
  return section.keys.flatMap((name): Recipient | [] => {
    const place = section.at(name);
    const draft = RecipientSection.safeParse(place.value).data;
    if (!draft) return [];
    const { events, groups, secret, allow_private } = draft;
    events.forEach((glob, index) => {
      if (NOTICE_TYPES.some((type) => matchesGlob(glob, type))) return;
      place.at('events', index).warn(`"${glob}" matches no type of notice${didYouMean(glob, NOTICE_TYPES)}`);
    });
    groups?.forEach((group, index) => {
      if (known.has(group)) return;
      place.at('groups', index).warn(`no person is in "${group}"${didYouMean(group, known)}`);
    });
    const common = { name, events, ...(groups && { groups }), secret, allowPrivate: allow_private };
    if (draft.target === 'webhook')
      return { ...common, target: 'webhook', url: webhookUrlOf(place.at('url'), draft.url, allow_private) };
    const { base_url, channel, signing_secret: signingSecret } = draft;
    const auth = { scheme: 'bearer', secret } as const;
    const baseUrl = baseUrlOf(place.at('base_url'), { base_url, allow_private, auth });
    return { ...common, target: 'slack', baseUrl, channel, signingSecret };
  });
}

export function webhookUrlOf(place: Place, written: string, allow_private: boolean): string {
  const [address = '', query] = written.split('?');
  // A query tends to hold a credential, and a snapshot is shown to auditors.
  if (query !== undefined) place.problem('must not have a query; the signature shows who is sending');
  return baseUrlOf(place, { base_url: address, allow_private }) + (address.endsWith('/') ? '/' : '');
}
