import { randomBytes } from 'node:crypto';

export function mintPersonalToken(): string {
  return `cf_person_${randomBytes(32).toString('hex')}`;
}

export function looksLikePersonalToken(text: string): boolean {
  return /^cf_person_[0-9a-f]{64}$/.test(text);
}
