import assert from 'node:assert/strict';
import { matchesGlob } from '#libs/cel';
import { type CompiledWorkspace, type ModelEntry, oncePer, type Provider } from '#libs/contracts';

type Catalog = Pick<CompiledWorkspace, 'models' | 'providers'>;

export interface Model {
  /** Never an alias. */
  name: string;
  entry: ModelEntry;
}

const indexOf = oncePer(({ models = [] }: Catalog) => ({
  named: new Map(
    models
      .filter(({ match }) => !match.includes('*'))
      .flatMap((entry) =>
        [entry.match, ...entry.aliases].map((name) => [name, { name: entry.match, entry }] as const),
      ),
  ),
  globs: models.filter(({ match }) => match.includes('*')),
}));

/** An exact name or an alias wins, and else the first glob. */
export function modelOf(catalog: Catalog, name: string): Model | undefined {
  const { named, globs } = indexOf(catalog);
  const known = named.get(name);
  if (known) return known;
  const entry = globs.find(({ match }) => matchesGlob(match, name));
  return entry && { name, entry };
}

/** Every exact name and alias. A glob names no model. */
export function modelNamesOf(catalog: Catalog): string[] {
  return [...indexOf(catalog).named.keys()];
}

export function providerOf({ providers }: Catalog, { entry }: Model): Provider {
  const provider = providers?.find(({ name }) => name === entry.provider);
  assert(provider, 'a model names a provider that its snapshot lacks');
  return provider;
}
