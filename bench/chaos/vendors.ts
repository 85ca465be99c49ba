import type { ServerResponse } from 'node:http';
import { pause } from '#libs/async';
import { MockProvider, type Script, type Seen, Vendor } from '#libs/testkit';
import type { Effect } from './history.js';
import type { Call, Fate } from './plan.js';
import { USAGE } from './workspace.js';

const JSON_TYPE = { 'content-type': 'application/json' };

/** A vendor and a model provider that count what they do. Each answer repeats the credential that it was asked with. */
export class Vendors {
  readonly effects: Effect[] = [];
  /** Answers to writes that were withheld after the effect. */
  dropped = 0;
  /** Writes whose answers wait for the end of `hold`. */
  held = 0;
  private holding?: Promise<void>;
  private readonly met = new Set<string>();
  private readonly done = new Set<string>();
  private readonly bankKeys = new Set<unknown>();

  private constructor(
    private readonly vendor: Vendor,
    private readonly provider: MockProvider,
    private readonly callOf: (mark: string) => Call,
  ) {
    vendor.respond = (request, response) => this.serve(request, response);
    provider.script = (request) => this.complete(request);
  }

  static async start(callOf: (mark: string) => Call): Promise<Vendors> {
    return new Vendors(await Vendor.start(), await MockProvider.start(), callOf);
  }

  get urls(): { vendor: string; provider: string } {
    return { vendor: this.vendor.url, provider: this.provider.baseUrl('openai') };
  }

  /** Keeps answers back, so that a fault is sure to find writes in flight. Gives the function that lets them go. */
  hold(): () => void {
    let release: () => void;
    this.held = 0;
    this.holding = new Promise((resolve) => (release = resolve));
    return () => {
      this.holding = undefined;
      release();
    };
  }

  async stop(): Promise<void> {
    await Promise.all([this.vendor.stop(), this.provider.stop()]);
  }

  private async serve({ method, url, headers, body }: Seen, response: ServerResponse): Promise<void> {
    const call = this.callOf(markIn(url + body));
    const { mark, kind, amount } = call;
    const fate = this.fateOf(call);
    const isRepeat = kind === 'pay' && this.bankKeys.has(headers['idempotency-key']);
    const acts = method === 'POST' && fate !== 'refuse' && fate !== 'ignore' && !isRepeat;
    if (acts) {
      this.effects.push({ mark, kind, amount });
      this.done.add(mark);
      if (kind === 'pay') this.bankKeys.add(headers['idempotency-key'] ?? {});
      if (fate === 'drop' || fate === 'half') this.dropped++;
    }
    await pause(call.vendorMs);
    if (acts && kind !== 'pay' && this.holding) this.held++;
    await this.holding;

    const text = JSON.stringify({ mark, done: this.done.has(mark), askedWith: headers.authorization ?? url });
    if (fate === 'ignore' || fate === 'drop') response.destroy();
    else if (fate === 'half')
      response.writeHead(200, JSON_TYPE).write(text.slice(0, -6), () => response.destroy());
    else response.writeHead({ answer: 200, refuse: 422, fail: 500 }[fate], JSON_TYPE).end(text);
  }

  private complete({ headers, body }: Seen): Script {
    const [request = ''] = /c\d+\.\d+/.exec(body) ?? [];
    const call = this.callOf(markIn(request));
    const fate = this.fateOf(call);
    if (fate === 'refuse' || fate === 'fail') return { status: fate === 'refuse' ? 400 : 500 };
    this.effects.push({ mark: request, kind: call.kind, amount: 0 });
    return {
      text: ['You sent ', String(headers.authorization)],
      usage: USAGE,
      frameDelayMs: Math.floor(call.vendorMs / 5),
      cutAfter: { answer: undefined, ignore: 0, drop: 0, half: call.otherWay ? 2 : 0 }[fate],
    };
  }

  private fateOf({ mark, fate }: Call): Fate {
    const isFirst = !this.met.has(mark);
    this.met.add(mark);
    return isFirst ? fate : 'answer';
  }
}

function markIn(text: string): string {
  return /\bc\d+\b/.exec(text)?.[0] ?? '';
}
