import type { CallEntry, Positioned } from '#libs/contracts';

// What a call's entries point to, and so what a bundle must hold before that call.

export function snapshotVersionsOf(entries: Positioned<CallEntry>[]): number[] {
  const versions = entries.flatMap(({ entry }) =>
    'snapshotVersion' in entry ? (entry.snapshotVersion ?? []) : [],
  );
  return [...new Set(versions)];
}

/** The held calls whose approval this call spent, or whose rejection stopped it. */
export function heldReceiptIdsOf(entries: Positioned<CallEntry>[]): string[] {
  const links = entries.flatMap(({ entry }) => {
    // A held call names the request that it waits for, which nobody may have decided.
    const waits = entry.kind === 'outcome' && entry.outcome === 'held';
    return 'approvals' in entry && !waits ? (entry.approvals ?? []) : [];
  });
  return [...new Set(links.map(({ heldReceiptId }) => heldReceiptId))];
}
