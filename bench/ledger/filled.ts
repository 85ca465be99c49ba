import assert from 'node:assert/strict';
import { randomBytes, randomInt } from 'node:crypto';
import { newId, type OutcomeOf } from '#libs/contracts';
import {
  type Checkpoint,
  checkpointOf,
  generateSigningKey,
  leafHash,
  provesConsistency,
  provesInclusion,
  rootBefore,
  Signer,
} from '#libs/ledger';
import { additionOf, generateStorageKey, Strongbox } from '#libs/recording';
import {
  Database,
  type LedgerHead,
  LedgerProofs,
  LedgerReader,
  LedgerWriter,
  type ReceiptFilter,
} from '#libs/sql';

export const WORKSPACE = 'acme';
export const KEYS = {
  COUNTERFOIL_SIGNING_KEY: generateSigningKey(),
  COUNTERFOIL_STORAGE_KEY: generateStorageKey(),
};
/** A full group commit. */
export const BATCH_SIZE = 256;

const strongbox = new Strongbox(KEYS.COUNTERFOIL_STORAGE_KEY);
const keyId = newId('key');

/** The vendor's ids are random, which is the worst case for their index. */
function outcome(): OutcomeOf<'outcome'> {
  const now = Date.now();
  const tool = {
    id: `shop.tool${randomInt(20)}`,
    tier: 'native',
    readOnly: false,
    destructive: false,
  } as const;
  return {
    v: 1,
    kind: 'outcome',
    receiptId: newId('rcpt'),
    requestId: newId('req'),
    replyTo: newId('rep'),
    workspace: WORKSPACE,
    agent: `agent${randomInt(10)}`,
    keyId,
    keyEnv: 'prod',
    tool: tool.id,
    arguments: `{"body":{"sku":"kettle","quantity":${randomInt(1000)}}}`,
    receivedAt: now,
    decision: { snapshotVersion: 1, policies: ['buyers-use-shop'], decidedAt: now, tool },
    ending: {
      outcome: randomInt(50) ? 'succeeded' : 'failed',
      trust: 'gateway_observed',
      vendorStatus: 200,
      vendorRequestId: randomBytes(12).toString('hex'),
      result: { encoding: 'json', body: `{"id":"${randomBytes(12).toString('hex')}"}` },
      sentAt: now,
      endedAt: now,
    },
  };
}

/** A ledger in a database of its own, written as the receipts service writes it. */
export class FilledLedger {
  readonly database: Database;
  private readonly writer: LedgerWriter;
  head?: LedgerHead;

  constructor(url: string) {
    this.database = Database.open(url);
    this.writer = new LedgerWriter(this.database, { signers: [new Signer(KEYS.COUNTERFOIL_SIGNING_KEY)] });
  }

  /** Gives entries a second. Sealing the arguments counts; making up the calls does not. */
  async append(count: number): Promise<number> {
    await this.database.installation();
    let ms = 0;
    for (let left = count; left > 0; left -= BATCH_SIZE) {
      const messages = Array.from({ length: Math.min(left, BATCH_SIZE) }, outcome);
      const startedAt = performance.now();
      ({ head: this.head } = await this.writer.append(
        WORKSPACE,
        messages.map((each) => additionOf(each, strongbox)),
      ));
      ms += performance.now() - startedAt;
    }
    return (count / ms) * 1000;
  }

  /** Serves and checks an inclusion and a consistency proof at a random place. */
  async prove(): Promise<{ ms: number; hashes: number }> {
    const tree = checkpointOf(this.head?.checkpoint ?? '') as Checkpoint;
    const [proofs, position] = [new LedgerProofs(this.database), randomInt(1, tree.size)];
    const startedAt = performance.now();
    const [proven] = await proofs.inclusion(WORKSPACE, [position], tree.size);
    const since = await proofs.consistency(WORKSPACE, position, tree.size);
    const ms = (performance.now() - startedAt) / 2;
    assert(proven);
    const [inclusion, consistency] = [proven.proof.map(bytesOf), since.map(bytesOf)];
    assert(provesInclusion(inclusion, leafHash(proven.leaf), position, tree));
    assert(
      provesConsistency(
        consistency,
        { size: position, root: rootBefore(inclusion, position, tree.size) },
        tree,
      ),
    );
    return { ms, hashes: Math.max(inclusion.length, consistency.length) };
  }

  /** The milliseconds of the slowest of one search by each filter. */
  async search(): Promise<number> {
    const reader = new LedgerReader(this.database);
    const [newest] = await reader.receipts(WORKSPACE, { limit: 1 });
    const filters: Partial<ReceiptFilter>[] = [
      { agent: 'agent3', before: Math.floor((this.head?.size ?? 0) / 2) },
      { tool: 'shop.tool3' },
      { outcome: 'failed' },
      { verification: 'contradicted' },
      { vendorId: newest?.vendorRequestId },
      { to: 0 },
    ];
    let slowest = 0;
    for (const filter of filters) {
      const startedAt = performance.now();
      await reader.receipts(WORKSPACE, { ...filter, limit: 50 });
      slowest = Math.max(slowest, performance.now() - startedAt);
    }
    return slowest;
  }
}

function bytesOf(hash: string): Buffer {
  return Buffer.from(hash, 'base64');
}
