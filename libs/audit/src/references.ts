// What a call's entries point to, and so what a bundle must hold before that call.

interface Referring {
  snapshotVersion?: unknown;
  outcome?: unknown;
  approvals?: { heldReceiptId?: unknown }[];
}

export function snapshotVersionsOf(entries: { entry: object }[]): number[] {
  const versions = entries.map(({ entry }) => (entry as Referring).snapshotVersion);
  return [...new Set(versions.filter((version) => typeof version === 'number'))];
}

/** The held calls whose approval this call spent, or whose rejection stopped it. */
export function heldReceiptIdsOf(entries: { entry: object }[]): string[] {
  const ids = entries.flatMap(({ entry }) => {
    const { outcome, approvals = [] } = entry as Referring;
    // A held call names the request that it waits for, which nobody may have decided.
    return outcome === 'held' ? [] : approvals.map(({ heldReceiptId }) => heldReceiptId);
  });
  return [...new Set(ids.filter((id) => typeof id === 'string'))];
}
