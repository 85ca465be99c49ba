/** Member names, from the outside in. */
export type Path = string[];

/** The arguments that an overlay takes out of the agent's hands. */
export interface Withheld {
  /** Describes the arguments with the pinned values in them. They are checked, and typed for Cedar, by this. */
  schema: Record<string, unknown>;
  /** `json` is JSON text, so that numbers keep their digits. */
  pinned: { path: Path; json: string }[];
  hidden: Path[];
}

/** A path passes through lists. The step `*` is any member or item, and a first step of `**` is any depth. */
export interface ResponseView {
  keep?: Path[];
  redact: Path[];
  /** What effects are shown instead: of the tool's own response `keep`, and never anything in `drop`. */
  judged: { keep: Path[]; drop: Path[] };
}

/** Sent as it stands, with the argument `variables`. */
export interface GraphqlOperation {
  document: string;
  operationName?: string;
}
