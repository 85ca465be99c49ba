import type { Connection, Env, Tool } from '#libs/contracts';

/** In prod, a third party runs a destructive tool only where someone has recorded that choice. */
export function needsDecision(env: Env, { tier }: Connection, { destructive, decision }: Tool): boolean {
  return env === 'prod' && tier === 'federated' && destructive && !decision;
}

export function undecidedReason({ id }: Tool): string {
  return (
    `${id} counts as destructive and runs through a third party, which a prod workspace does not allow. ` +
    'An operator must mark it as not destructive, or record the choice under "decisions" in workspace.yaml.'
  );
}
