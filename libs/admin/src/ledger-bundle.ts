import assert from 'node:assert/strict';
import { type BundleRecord, heldReceiptIdsOf, type Scope, snapshotVersionsOf } from '#libs/audit';
import type { CallEntry, Entry, ExpiryEntry, Positioned } from '#libs/contracts';
import { readLeaf } from '#libs/ledger';
import type { LedgerHead, Proven } from '#libs/sql';
import type { Tables } from './tables.js';

// Arguments may be 8 MiB each, and receipts answers this many questions at once.
const CALLS_AT_ONCE = 16;

export interface BundleRequest {
  workspace: string;
  head: LedgerHead;
  scope: Scope;
  /** The sizes of earlier checkpoints to prove consistency with. */
  since: number[];
  argumentsOf: (receiptId: CallEntry['receiptId']) => Promise<{ salt: string; arguments: string } | null>;
}

interface Call {
  entries: Positioned<CallEntry>[];
  record: { call: Proven[]; stored?: { salt: string; arguments: string } };
}

/** JSON Lines for an auditor. Every proof leads to `head`. */
export async function* bundleLedger(tables: Tables, request: BundleRequest): AsyncGenerator<string> {
  for await (const record of new Bundler(tables, request).records()) yield `${JSON.stringify(record)}\n`;
}

class Bundler {
  /** The receipt ids and snapshot versions that are in the bundle so far. */
  private readonly bundled = new Set<string | number>();
  private expiry?: Positioned<ExpiryEntry>;

  constructor(
    private readonly tables: Tables,
    private readonly request: BundleRequest,
  ) {}

  async *records(): AsyncGenerator<BundleRecord> {
    const { ledger, proofs } = this.tables;
    const { workspace, head, scope, since } = this.request;
    const { size, checkpoint } = head;
    const start = scope.from === undefined ? 0 : await ledger.positionAt(workspace, size, scope.from);
    const end = scope.to === undefined ? size : await ledger.positionAt(workspace, size, scope.to);
    const rotations = await ledger.entriesOn(workspace, 'rotation', { below: size });
    [this.expiry] = await ledger.entriesOn<ExpiryEntry>(workspace, 'expiry', { below: size, newest: 1 });
    const consistency = [];
    for (const from of since)
      consistency.push({ size: from, proof: await proofs.consistency(workspace, from, size) });
    yield {
      bundle: 1,
      scope,
      checkpoint,
      rotations: await this.prove(rotations),
      before: start > 0 ? await this.proveOne(start - 1) : undefined,
      after: end < size ? await this.proveOne(end) : undefined,
      expiry: this.expiry && (await this.proveOne(this.expiry.position)),
      since: consistency,
    };
    yield* scope.receiptId === undefined ? this.period(start, end) : this.calls([scope.receiptId]);
  }

  private async *period(start: number, end: number): AsyncGenerator<BundleRecord> {
    let position = start;
    let ids: string[] = [];
    for await (const leaves of this.tables.ledger.leaves(this.request.workspace, end, start)) {
      for (const { entry } of leaves.map(readLeaf)) {
        if ('receiptId' in entry) ids.push(entry.receiptId);
        if (!('receiptId' in entry) || ids.length === CALLS_AT_ONCE) {
          yield* this.calls(ids);
          ids = [];
        }
        if (!('receiptId' in entry)) yield* this.entry({ position, entry });
        position++;
      }
    }
    yield* this.calls(ids);
  }

  private async *entry({
    position,
    entry,
  }: Positioned<Exclude<Entry, CallEntry>>): AsyncGenerator<BundleRecord> {
    if (entry.kind !== 'change' || entry.change.action !== 'workspace_applied') {
      yield { entry: await this.proveOne(position) };
    } else if (this.isNew(entry.change.snapshotVersion)) {
      const snapshot = await this.tables.workspaces.snapshotBody(
        entry.workspace,
        entry.change.snapshotVersion,
      );
      yield { entry: await this.proveOne(position), snapshot };
    }
  }

  private async *calls(ids: string[]): AsyncGenerator<BundleRecord> {
    for (const [id, { entries, record }] of await this.load(ids.filter((each) => !this.bundled.has(each)))) {
      if (!this.isNew(id)) continue;
      yield* this.calls(heldReceiptIdsOf(entries));
      for (const version of snapshotVersionsOf(entries))
        if (!this.bundled.has(version)) yield* this.applied(version);
      yield record;
    }
  }

  private async *applied(version: number): AsyncGenerator<BundleRecord> {
    const { workspace, head } = this.request;
    const [applied] = await this.tables.ledger.entriesOn(workspace, `snapshot:${version}`, {
      below: head.size,
    });
    assert(applied, `version ${version} of the workspace is not in the ledger yet`);
    yield* this.entry(applied);
  }

  private async load(ids: string[]): Promise<Map<string, Call>> {
    const { workspace, head } = this.request;
    const about = [...(await this.tables.ledger.entriesAbout(workspace, ids))].map(
      ([id, entries]) => [id, entries.filter(({ position }) => position < head.size)] as const,
    );
    const proven = await this.prove(about.flatMap(([, entries]) => entries));
    const loading = about.map(async ([id, entries]): Promise<[string, Call]> => {
      const call = proven.splice(0, entries.length);
      return [id, { entries, record: { call, stored: await this.storedFor(entries) } }];
    });
    return new Map(await Promise.all(loading));
  }

  private async storedFor(entries: Positioned<CallEntry>[]): Promise<Call['record']['stored']> {
    const [first] = entries;
    if (!first || !entries.some(({ entry }) => 'argumentsDigest' in entry)) return undefined;
    if (
      first.position < (this.expiry?.entry.below ?? 0) ||
      entries.some(({ entry }) => entry.kind === 'erasure')
    )
      return undefined;
    const stored = await this.request.argumentsOf(first.entry.receiptId);
    // Better no bundle than one that looks tampered with.
    assert(stored, `the arguments of ${first.entry.receiptId} were erased while the bundle was being made`);
    return { salt: stored.salt, arguments: stored.arguments };
  }

  private prove(entries: { position: number }[]): Promise<Proven[]> {
    const { workspace, head } = this.request;
    const positions = entries.map(({ position }) => position);
    return this.tables.proofs.inclusion(workspace, positions, head.size);
  }

  private async proveOne(position: number): Promise<Proven> {
    return (await this.prove([{ position }]))[0] as Proven;
  }

  private isNew(key: string | number): boolean {
    return !this.bundled.has(key) && Boolean(this.bundled.add(key));
  }
}
