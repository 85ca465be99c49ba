import { stemOf } from './words.js';

/**
 * What people say, and what APIs call it. It holds no vendor's own vocabulary: a workspace gives that
 * in `keywords`. A key of two words is a phrase.
 */
const SAID: Record<string, string> = {
  'add, new, make, start, open, raise, draft, generate, register, set up, sign up': 'create add',
  'create, put, attach, insert': 'add create',
  'change, edit, modify, update, set, fix, rename, adjust': 'update modify edit patch set change',
  'delete, remove, erase, wipe, clear, drop, revoke, kick': 'delete remove',
  'show, see, view, read, get, fetch, retrieve, check': 'get list retrieve fetch read',
  'find, search, look up, look for': 'search find list lookup',
  'stop, cancel, abort, end': 'cancel stop end',
  cancel: 'delete',
  'undo, revert': 'reverse reversal restore cancel',
  freeze: 'lock suspend',
  loop: 'repeat',
  ci: 'workflow build check',
  speaker: 'device',
  discussion: 'comment',
  access: 'permission collaborator member',
  vat: 'tax',
  discount: 'coupon',
  'send, post, write, say, reply': 'send post create message comment',
  'copy, clone': 'duplicate copy',
  'turn on, switch on': 'enable',
  'turn off, switch off': 'disable',
  'buy, purchase': 'purchase order',
  'how many': 'count',
  pay: 'payment',
  'text, sms, dm': 'message',
  'photo, picture, image': 'image photo picture',
  'song, music': 'track playback',
  'person, people, user, member': 'user member',
  'client, customer': 'customer client',
  'ticket, bug': 'issue ticket',
  website: 'site',
  'repo, repository': 'repo repository',
  'org, organization': 'org organization',
  'app, application': 'app application',
  'config, configuration, settings': 'config configuration settings',
  'env, environment': 'env environment',
  'info, details': 'info information details',
  bill: 'invoice',
  link: 'url',
  dial: 'call',
  jump: 'seek skip',
  'last, latest, newest, recent': 'last latest recent previous',
  'go back': 'previous',
  channel: 'conversation',
  'log in, sign in': 'login',
  pr: 'pull pullrequest',
  'my, mine': 'my current authenticated',
  who: 'user member participant',
  'kick off, trigger, run, launch': 'trigger dispatch run start',
  'diff, difference': 'compare',
  'back up, backup': 'backup snapshot',
  'popular, best': 'top',
  'online, away': 'presence',
  'credit, funds, money': 'balance',
  'add, join': 'invite',
  'save, store': 'save store create',
  cert: 'certificate',
  db: 'database',
};

const MEANT = new Map<string, string[]>();
for (const [said, meant] of Object.entries(SAID)) {
  for (const phrase of said.split(', ')) {
    const key = phrase.split(' ').map(stemOf).join(' ');
    MEANT.set(key, [...(MEANT.get(key) ?? []), ...meant.split(' ').map(stemOf)]);
  }
}

/** The stems that a word, or a phrase of two, may stand for. */
export function synonymsOf(...words: string[]): string[] {
  return MEANT.get(words.map(stemOf).join(' ')) ?? [];
}
