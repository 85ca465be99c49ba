import { z } from 'zod';

export const Dialect = z.enum(['openai', 'anthropic']);
export type Dialect = z.infer<typeof Dialect>;

export const ModelEndpoint = z.enum(['chat', 'responses', 'embeddings', 'messages', 'count_tokens']);
export type ModelEndpoint = z.infer<typeof ModelEndpoint>;

/** Why the cost of a request cannot be told from its bytes. */
export const UnsizedCause = z.enum([
  'media',
  'provider_context',
  'provider_tools',
  'audio_output',
  'extra_output',
  'background',
  'price_tier',
]);
export type UnsizedCause = z.infer<typeof UnsizedCause>;

export const Unsized = z.object({
  cause: UnsizedCause,
  /** The first place where it occurs, such as `messages[2].content[0]`. Never text of the caller's. */
  field: z.string(),
  /** How many pieces of media the request holds. Any other cause counts once. */
  count: z.int().positive(),
});
export type Unsized = z.infer<typeof Unsized>;

/** All that admission needs to know of a model request. It holds no prompt text. */
export const RequestSize = z.object({
  /** Leaves out whatever is in `unsized`. */
  inputTokensMax: z.int().nonnegative(),
  /** For each choice. Absent when the caller set no cap, and 0 where the endpoint generates nothing. */
  outputTokensMax: z.int().nonnegative().optional(),
  choices: z.int().positive(),
  unsized: z.array(Unsized),
});
export type RequestSize = z.infer<typeof RequestSize>;

/** What a model entry sets aside for one occurrence of something unsized. */
export interface Ceiling {
  inputTokens?: number;
  outputTokens?: number;
  /** For a charge that tokens do not show. It is reserved, and then charged whole. */
  feeMicroUsd?: number;
}
export type Ceilings = Partial<Record<UnsizedCause, Ceiling>>;

/** The most that a request can use, provided that `uncovered` is empty. */
export interface Bounds {
  inputTokens: number;
  outputTokens: number;
  feeMicroUsd: number;
  /** Unsized, with no ceiling. Under a budget these are grounds for refusal. */
  uncovered: Unsized[];
}

/** `outputTokensDefault` is the cap that will be added if the request has none. */
export function boundsOf(size: RequestSize, outputTokensDefault: number, ceilings: Ceilings = {}): Bounds {
  const bounds: Bounds = {
    inputTokens: size.inputTokensMax,
    outputTokens: (size.outputTokensMax ?? outputTokensDefault) * size.choices,
    feeMicroUsd: 0,
    uncovered: [],
  };
  for (const unsized of size.unsized) {
    const ceiling = ceilings[unsized.cause];
    if (!ceiling) bounds.uncovered.push(unsized);
    bounds.inputTokens += (ceiling?.inputTokens ?? 0) * unsized.count;
    bounds.outputTokens += (ceiling?.outputTokens ?? 0) * unsized.count * size.choices;
    bounds.feeMicroUsd += (ceiling?.feeMicroUsd ?? 0) * unsized.count;
  }
  return bounds;
}

const CAUSES: Record<UnsizedCause, string> = {
  media: 'is an image, a file or other content that is not plain text',
  provider_context: 'brings in context that the provider holds',
  provider_tools: 'has the provider run tools or further passes of the model',
  audio_output: 'asks for audio output',
  extra_output: 'can produce output beyond the cap',
  background: 'runs in the background, so its usage is not reported',
  price_tier: 'asks for a tier that has another price',
};

/** A clause for a refusal, such as "`background` runs in the background, … (background)". */
export function describeUnsized({ cause, field }: Unsized): string {
  return `\`${field}\` ${CAUSES[cause]} (${cause})`;
}
