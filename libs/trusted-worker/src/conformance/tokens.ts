import { generateKeyPairSync } from 'node:crypto';
import { stringifyJson } from '#libs/json';
import { PROTOCOL, TOKEN } from '#libs/trusted-worker-sdk';
import { Breach } from '../address.js';
import { tokenFor } from '../token.js';
import { nameOf, RECEIPT_ID, type Subject } from './subject.js';

export type Trial = [name: string, attempt: () => Promise<void>];

/** Whether the worker answers dispatch, and nobody else. `question` is one that it should answer. */
export function tokenTrialsOf(subject: Subject, question: string): Trial[] {
  const { key, workspace, connection, post } = subject;
  const name = nameOf(subject);
  const expecting = (wanted: number, token: () => Promise<string | undefined>, body = question) => {
    return async (): Promise<void> => {
      const { status } = await post(body, await token());
      if (status !== wanted) throw new Breach(`answered ${status}, where ${wanted} is right`);
    };
  };
  const unsigned = async (): Promise<string> => {
    const header = Buffer.from(JSON.stringify({ alg: 'none', typ: TOKEN.type })).toString('base64url');
    return `${header}.${(await tokenFor(key, name, question)).split('.')[1] ?? ''}.`;
  };
  const refused: Record<string, () => Promise<string | undefined>> = {
    'no token': () => Promise.resolve(undefined),
    'an expired token': () => tokenFor(key, name, question, Date.now() - 2000 * TOKEN.lifetimeSeconds),
    'an unsigned token': unsigned,
    "another key's token": () => tokenFor(generateKeyPairSync('ed25519').privateKey, name, question),
    "another connection's token": () => tokenFor(key, `${name}-other`, question),
    "another workspace's token": () => tokenFor(key, `${workspace}-other/${connection.name}`, question),
    "another body's token": () => tokenFor(key, name, `${question} `),
  };
  const later = stringifyJson({
    protocol: PROTOCOL + 1000,
    tool: '',
    receiptId: RECEIPT_ID,
    arguments: {},
    answers: [],
  });
  return [
    ['takes a good token', expecting(200, () => tokenFor(key, name, question))],
    ...Object.entries(refused).map(([what, token]): Trial => [`refuses ${what}`, expecting(401, token)]),
    ['refuses a protocol that it does not know', expecting(400, () => tokenFor(key, name, later), later)],
  ];
}
