import {
  type Ceilings,
  type CompiledWorkspace,
  microUsdOf,
  type ModelEntry,
  msOf,
  priceOf,
  type Provider,
} from '#libs/contracts';
import { providerAuthOf } from '#libs/llm';
import { modelOf } from '#libs/route';
import { baseUrlOf } from './base-url.js';
import { headersOf } from './headers.js';
import { ModelSection, ProviderSection } from './schema/models.js';
import { didYouMean } from './words.js';
import type { Place } from './yaml/place.js';
import { draftOf } from './yaml/shape.js';

export type Catalog = Pick<CompiledWorkspace, 'providers' | 'models'>;

/** The `providers` and `models` of a workspace file. */
export function compileCatalog(root: Place): Catalog {
  const providers = root
    .at('providers')
    .keys.map((name) => compileProvider(name, root.at('providers', name)));
  const list = root.at('models');
  const places = Array.isArray(list.value) ? list.value.map((_, index) => list.at(index)) : [];
  const entries = places.map((place) => ({ place, entry: compileModel(place, providers) }));
  const catalog = { providers, models: entries.map(({ entry }) => entry) };
  const taken = new Set<string>();
  for (const { place, entry } of entries) {
    checkNames(place, entry, taken);
    checkFallbacks(place, entry, catalog);
  }
  return providers.length > 0 ? catalog : {};
}

function compileProvider(name: string, place: Place): Provider {
  const draft = draftOf(place, ProviderSection);
  const { dialect = 'openai', cap_field: capField } = draft;
  const secret = draft.auth?.secret;
  const reach = { ...draft, auth: secret === undefined ? undefined : providerAuthOf(dialect, secret) };
  const baseUrl = baseUrlOf(place.at('base_url'), reach);
  if (dialect === 'anthropic' && baseUrl.endsWith('/v1'))
    place.at('base_url').warn('calls will go to /v1/v1/messages; an anthropic URL ends before /v1');
  return {
    name,
    dialect,
    baseUrl,
    secret,
    allowPrivate: draft.allow_private ?? false,
    timeoutMs: msOf(draft.timeout ?? '10m'),
    headers: headersOf(place, reach),
    capField,
  };
}

function compileModel(place: Place, providers: Provider[]): ModelEntry {
  const draft = draftOf(place, ModelSection);
  const { match = '', provider = '', upstream, aliases = [], fallbacks = [] } = draft;
  const known = providers.map(({ name }) => name);
  if (provider && !known.includes(provider))
    place.at('provider').problem(`there is no provider "${provider}"${didYouMean(provider, known)}`);
  if (match.includes('*') && aliases.length > 0)
    place.at('aliases').problem('an alias stands for one model, so give it an entry with an exact name');
  const ceilings: Ceilings = Object.fromEntries(
    Object.entries(draft.ceilings ?? {}).map(([cause, ceiling]) => [
      cause,
      {
        inputTokens: ceiling?.input_tokens,
        outputTokens: ceiling?.output_tokens,
        feeMicroUsd: ceiling?.fee_usd && microUsdOf(ceiling.fee_usd),
      },
    ]),
  );
  return {
    match,
    provider,
    upstream,
    aliases,
    fallbacks,
    price: draft.price && priceOf(draft.price),
    outputTokensDefault: draft.default_output_tokens,
    ceilings,
  };
}

function checkNames(place: Place, { match, aliases }: ModelEntry, taken: Set<string>): void {
  [match, ...aliases].forEach((name, index) => {
    const at = index === 0 ? place.at('match') : place.at('aliases', index - 1);
    if (name && taken.has(name)) at.problem(`"${name}" is given twice; keep one of the two`);
    taken.add(name);
  });
}

function checkFallbacks(place: Place, { fallbacks }: ModelEntry, catalog: Required<Catalog>): void {
  const known = catalog.models.map(({ match }) => match);
  fallbacks.forEach((name, index) => {
    if (!modelOf(catalog, name))
      place.at('fallbacks', index).problem(`no model entry matches "${name}"${didYouMean(name, known)}`);
  });
}
