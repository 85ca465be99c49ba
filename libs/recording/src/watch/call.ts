import { createHash } from 'node:crypto';
import {
  entryIdOf,
  type Evidence,
  type EvidenceEntry,
  type Id,
  JSON_DEPTH_MAX,
  type Receipt,
} from '#libs/contracts';
import type { Known, Watched } from '#libs/effects';
import { type JsonObject, parseJson } from '#libs/json';
import type { Watch } from '#libs/sql';
import type { RecordingDeps } from '../deps.js';

// A body is stored inside its response.
const RESPONSE_DEPTH_MAX = JSON_DEPTH_MAX + 1;

/** A watched call, with all that is needed to judge it. */
export interface WatchedCall extends Watched {
  watch: Watch;
  receipt: Receipt;
  /** Absent once erased. */
  argumentsText?: string;
  known: Known;
}

export async function callOf(deps: RecordingDeps, watch: Watch): Promise<WatchedCall | undefined> {
  const { reader, strongbox, snapshots } = deps;
  const { workspace, receiptId, sealedResponse } = watch;
  const receipt = await reader.receipt(workspace, receiptId);
  if (!receipt) return undefined;
  const argumentsText = await argumentsTextOf(deps, watch);
  const responseText = sealedResponse && strongbox.open('response', watch, sealedResponse);
  const response = responseText ? (parseJson(responseText, RESPONSE_DEPTH_MAX) as JsonObject) : undefined;
  const known = knownOf(receiptId, argumentsText, response);
  return { ...(await snapshots.watchedBy(receipt)), watch, receipt, argumentsText, known };
}

export async function findCall(
  deps: RecordingDeps,
  workspace: string,
  id: Id<'rcpt'>,
): Promise<WatchedCall | undefined> {
  const watch = await deps.watches.find(workspace, id);
  return watch && callOf(deps, watch);
}

export async function argumentsTextOf(
  { reader, strongbox }: RecordingDeps,
  place: { workspace: string; receiptId: string },
): Promise<string | undefined> {
  const sealed = await reader.sealedArguments(place.workspace, place.receiptId);
  return sealed && strongbox.openArguments(place, sealed)?.arguments;
}

export function knownOf(
  id: Id<'rcpt'>,
  argumentsText: string | undefined,
  response: JsonObject | undefined,
): Known {
  return {
    receipt: { id },
    args: argumentsText === undefined ? undefined : (parseJson(argumentsText) as JsonObject),
    response,
  };
}

/** `which` tells it from the source's other evidence. The leaf gets only a digest of `body`. */
export function evidenceEntryOf(
  { workspace, receiptId }: { workspace: string; receiptId: Id<'rcpt'> },
  which: string,
  evidence: Omit<Evidence, 'bodyDigest'>,
  body = '',
): EvidenceEntry {
  return {
    format: 1,
    kind: 'evidence',
    entryId: entryIdOf(receiptId, 'evidence', evidence.source, which),
    workspace,
    receiptId,
    ...evidence,
    bodyDigest: `sha256:${createHash('sha256').update(receiptId).update(body).digest('hex')}`,
  };
}
