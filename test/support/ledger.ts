import { bundleLedger, exportLedger, tablesOf } from '#libs/admin';
import { verifyFile } from '#libs/audit';
import { newId } from '#libs/contracts';
import { checkpointOf, Signer, Verifier } from '#libs/ledger';
import { additionOf, Strongbox } from '#libs/recording';
import { Database, LedgerWriter } from '#libs/sql';

export const DAY_MS = 24 * 60 * 60_000;
export const START = Date.parse('2027-01-01T00:00:00Z');
export const keyOf = (byte) => Buffer.alloc(32, byte).toString('base64');
export const signerOf = (byte) => new Signer(keyOf(byte));

export async function joined(parts) {
  let text = '';
  for await (const part of parts) text += part;
  return text;
}

export const linesOf = (text) => text.trimEnd().split('\n');

/** Gives the verdict with what was found, or `{fault}`. */
export async function verdictOn(file, vkeys, earlier = []) {
  const anchors = {
    keys: [vkeys].flat().map((vkey) => Verifier.of(vkey)),
    earlier: earlier.map(checkpointOf),
  };
  const bytes = Buffer.from(Array.isArray(file) ? file.join('\n') : file);
  const findings = [];
  try {
    return { ...(await verifyFile([bytes], anchors, (each) => findings.push(each))), findings };
  } catch (error) {
    if (!('reason' in error)) throw error;
    return { fault: error.message };
  }
}

/** One workspace's ledger in a real database, with no service around it and a clock that the test moves. */
export class TestLedger {
  now = START;
  snapshotVersion = 1;
  strongbox = new Strongbox(keyOf(9));

  constructor(url, workspace = 'acme') {
    this.workspace = workspace;
    this.database = Database.open(url);
    this.tables = tablesOf(this.database);
    this.reader = this.tables.ledger;
    this.signWith([1]);
  }

  signWith(keyBytes, restoreLabel) {
    const signing = { signers: keyBytes.map(signerOf), restoreLabel, now: () => this.now };
    this.writer = new LedgerWriter(this.database, signing);
  }

  /** The message that ends a keyed refund. */
  outcome({ ending, decision, ...call } = {}) {
    return {
      v: 1,
      kind: 'outcome',
      receiptId: newId('rcpt'),
      requestId: 'req',
      workspace: this.workspace,
      agent: 'support',
      keyId: `key_${'0'.repeat(32)}`,
      tool: 'shop.createRefund',
      arguments: '{"body":{"amount":1200}}',
      idempotencyDigest: 'digest',
      receivedAt: this.now,
      decision: {
        snapshotVersion: this.snapshotVersion,
        policies: ['refunds'],
        decidedAt: this.now,
        ...decision,
      },
      ending: {
        outcome: 'succeeded',
        trust: 'gateway_observed',
        vendorStatus: 200,
        endedAt: this.now,
        ...ending,
      },
      ...call,
    };
  }

  append(...messages) {
    return this.writer.append(
      this.workspace,
      messages.map((message) => additionOf(message, this.strongbox)),
    );
  }

  async call(changes) {
    const message = this.outcome(changes);
    await this.append(message);
    return message.receiptId;
  }

  /** Appends that many calls, and gives the new head. */
  async grow(count) {
    return (await this.append(...Array.from({ length: count }, () => this.outcome()))).head;
  }

  note(receiptId, kind, facts) {
    const entry = {
      format: 1,
      kind,
      entryId: `${receiptId}:${kind}`,
      workspace: this.workspace,
      receiptId,
      ...facts,
    };
    return this.writer.append(this.workspace, [{ entry }]);
  }

  /** Applies a workspace with one policy, as control does. */
  async apply(text) {
    const body = JSON.stringify({ format: 1, policies: [{ id: 'refunds', text }] });
    const home = { workspace: this.workspace, partition: 0, env: 'prod' };
    this.snapshotVersion = (await this.tables.workspaces.apply(home, body, 'admin')).version;
    const items = await this.tables.outbox.oldest(10);
    await this.append(...items.map(({ message }) => message));
    await this.tables.outbox.remove(items);
  }

  head() {
    return this.reader.head(this.workspace);
  }

  async argumentsOf(receiptId) {
    const sealed = await this.reader.sealedArguments(this.workspace, receiptId);
    return sealed ? this.strongbox.openArguments({ workspace: this.workspace, receiptId }, sealed) : null;
  }

  async export() {
    return joined(exportLedger(this.reader, this.workspace, await this.head()));
  }

  async leaves() {
    return linesOf(await this.export()).flatMap((line) => JSON.parse(line).leaf ?? []);
  }

  async bundle(scope = {}, since = []) {
    const request = { workspace: this.workspace, head: await this.head(), scope, since };
    return joined(bundleLedger(this.tables, { ...request, argumentsOf: (id) => this.argumentsOf(id) }));
  }
}

/** For a `describe`: one database, and a function that gives a new ledger in it. */
export function ledgersIn({ create }) {
  const opened = [];
  let url;
  beforeAll(async () => void (url = await create()));
  afterEach(() => Promise.all(opened.splice(0).map(({ database }) => database.close())));
  let count = 0;
  return (workspace = `w${++count}`) => {
    opened.push(new TestLedger(url, workspace));
    return opened.at(-1);
  };
}
