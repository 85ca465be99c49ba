// What a call's entries point to, and so what a bundle must hold before that call.

interface Referring {
  snapshotVersion?: unknown;
  approval?: { heldReceiptId?: unknown };
}

export function snapshotVersionsOf(entries: { entry: object }[]): number[] {
  const versions = entries.map(({ entry }) => (entry as Referring).snapshotVersion);
  return [...new Set(versions.filter((version) => typeof version === 'number'))];
}

/** The held calls whose approval this call spent. */
export function heldReceiptIdsOf(entries: { entry: object }[]): string[] {
  const ids = entries.map(({ entry }) => (entry as Referring).approval?.heldReceiptId);
  return [...new Set(ids.filter((id) => typeof id === 'string'))];
}
