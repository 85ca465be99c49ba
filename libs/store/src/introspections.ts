import { DriftReport, type Home, IntrospectionAnswer, type Introspections } from '#libs/contracts';
import type { RedisLink } from '#libs/redis';

// Longer than the longest time between checks, so only a removed connection's report lapses.
const REPORT_KEPT_MS = 35 * 24 * 60 * 60_000;
const ANSWER_KEPT_MS = 60_000;

export class RedisIntrospections implements Introspections {
  constructor(private readonly link: RedisLink) {}

  async report(home: Home, connection: string): Promise<DriftReport | undefined> {
    const stored = await this.link.run((redis) => redis.get(this.keyOf(home, 'drift', connection)));
    return stored === null ? undefined : DriftReport.parse(JSON.parse(stored));
  }

  keepReport(home: Home, connection: string, report: DriftReport): Promise<void> {
    return this.put(this.keyOf(home, 'drift', connection), report, REPORT_KEPT_MS);
  }

  answer(home: Home, requestId: string, answer: IntrospectionAnswer): Promise<void> {
    return this.put(this.keyOf(home, 'listing', requestId), answer, ANSWER_KEPT_MS);
  }

  async takeAnswer(home: Home, requestId: string): Promise<IntrospectionAnswer | undefined> {
    const stored = await this.link.run((redis) => redis.getdel(this.keyOf(home, 'listing', requestId)));
    return stored === null ? undefined : IntrospectionAnswer.parse(JSON.parse(stored));
  }

  private keyOf(home: Home, kind: 'drift' | 'listing', name: string): string {
    return this.link.keys.workspace(home, `${kind}:${name}`);
  }

  private async put(key: string, value: object, keptMs: number): Promise<void> {
    await this.link.run((redis) => redis.set(key, JSON.stringify(value), 'PX', keptMs));
  }
}
