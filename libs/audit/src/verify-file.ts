import { type Anchors, jsonLines, type Line, type Verified, verifyExport } from '#libs/ledger';
import type { Finding, VerifiedBundle } from './findings.js';
import { verifyBundle } from './verify-bundle.js';

/** Checks an export or a bundle, with no server. Throws the first `Fault`. */
export async function verifyFile(
  bytes: Parameters<typeof jsonLines>[0],
  anchors: Anchors,
  onFinding: (finding: Finding) => unknown = () => undefined,
): Promise<Verified | VerifiedBundle> {
  const lines = jsonLines(bytes);
  try {
    const first = (await lines.next()).value ?? undefined;
    return await (first && 'bundle' in first.record
      ? verifyBundle(first, lines, anchors, onFinding)
      : verifyExport(rejoined(first, lines), anchors));
  } finally {
    await lines.return();
  }
}

async function* rejoined(first: Line | undefined, rest: AsyncIterable<Line>): AsyncGenerator<Line> {
  if (first) yield first;
  yield* rest;
}
