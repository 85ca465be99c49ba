import { type Actor, type CompiledWorkspace, newWorkerName, suggestion } from '#libs/contracts';

const IMAGINED_CASE_ID = 'case_000000000000000';

export interface ImaginedCase {
  id?: string;
  definition: string;
  binding: string;
  /** A JSON object as text. */
  scope: string;
}

/** The worker that a binding would have on a case that `opener` opened, or why it would have none. */
export function imaginedWorkerOf(
  { cases = [] }: Pick<CompiledWorkspace, 'cases'>,
  opener: string,
  { id: caseId = IMAGINED_CASE_ID, definition, binding, scope }: ImaginedCase,
): Required<Actor> | { at: 'definition' | 'binding'; fault: string } {
  const bindings = cases.find(({ name }) => name === definition)?.bindings;
  const hint = (name: string, known: { name: string }[]): string =>
    suggestion(
      name,
      known.map((each) => each.name),
    );
  if (!bindings)
    return {
      at: 'definition',
      fault: `There is no case definition "${definition}".${hint(definition, cases)}`,
    };
  const found = bindings.find(({ name }) => name === binding);
  if (!found)
    return { at: 'binding', fault: `${definition} has no binding "${binding}".${hint(binding, bindings)}` };
  const { worker, tools, models } = found;
  if ('module' in worker) return { at: 'binding', fault: `${binding} is a module, which makes no calls.` };
  return {
    agent: worker.serviceAccount ?? newWorkerName(caseId),
    work: { caseId, definition, binding, scope, opener: { agent: opener }, tools, models },
  };
}
