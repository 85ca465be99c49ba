import { AGENT_SLOT, agentIn, isPerAgent } from '#libs/contracts';
import { type SecretHolders, writtenSecretsOf } from '#libs/route';
import type { Place } from './yaml/place.js';

/** No agent's name, listed or yet to be made, may turn a per-agent secret into some other secret. */
export function checkSecretPatterns(root: Place, workspace: SecretHolders): void {
  const written = writtenSecretsOf(workspace);
  const places = ['connections', 'providers'].flatMap((section) =>
    root.at(section).keys.map((name) => root.at(section, name, 'auth', 'secret')),
  );
  for (const pattern of written.filter(isPerAgent)) {
    const other = written.find((each) => each !== pattern && canMeet(pattern, each));
    if (other !== undefined)
      places
        .find(({ value }) => value === pattern)
        ?.problem(`for some agent's name this would be the same secret as ${other}; rename one of the two`);
  }
}

function canMeet(pattern: string, other: string): boolean {
  if (!isPerAgent(other)) return agentIn(pattern, other) !== undefined;
  const [ours, theirs] = [pattern.split(AGENT_SLOT), other.split(AGENT_SLOT)];
  const longer = (side: number): string =>
    [ours[side] ?? '', theirs[side] ?? ''].reduce((a, b) => (a.length > b.length ? a : b));
  // If any name fits both, one with the longer start and the longer end does.
  const name = `${longer(0)}a${longer(1)}`;
  return agentIn(pattern, name) !== undefined && agentIn(other, name) !== undefined;
}
