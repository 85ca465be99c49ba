import { eventually, Vendor } from '#libs/testkit';

const KINDS = [undefined, 'internal', 'server', 'client', 'producer', 'consumer'];

const valueOf = ({ stringValue, boolValue, intValue, doubleValue, arrayValue }) =>
  stringValue ?? boolValue ?? arrayValue?.values.map(valueOf) ?? Number(intValue ?? doubleValue);
const attributesOf = ({ attributes = [] }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, valueOf(value)]));

/** An OTLP receiver on loopback, for `http/json`. */
export class Collector {
  readonly spans = [];

  private constructor(readonly server: Vendor) {
    this.listen();
  }

  static async start(): Promise<Collector> {
    return new Collector(await Vendor.start());
  }

  get env() {
    return {
      OTEL_EXPORTER_OTLP_ENDPOINT: this.server.url,
      OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
      OTEL_BSP_SCHEDULE_DELAY: '50',
    };
  }

  listen(): void {
    this.server.respond = ({ body }, response) => {
      for (const { resource, scopeSpans } of JSON.parse(body).resourceSpans) {
        for (const span of scopeSpans.flatMap(({ spans }) => spans)) {
          this.spans.push({
            ...span,
            resource: attributesOf(resource),
            label: `${attributesOf(resource)['counterfoil.service']}: ${span.name}`,
            kind: KINDS[span.kind],
            failed: span.status.code === 2,
            attributes: attributesOf(span),
          });
        }
      }
      response.writeHead(200, { 'content-type': 'application/json' }).end('{}');
    };
  }

  /** The spans of a trace in the order of `labels`, once it has exactly those. A label is `service: name`. */
  trace(traceId: string, labels: string[]) {
    return eventually(() => {
      const spans = this.spans
        .filter((span) => span.traceId === traceId)
        .sort((a, b) => Number(BigInt(a.startTimeUnixNano) - BigInt(b.startTimeUnixNano)));
      expect(spans.map(({ label }) => label).sort()).toEqual([...labels].sort());
      return labels.map(
        (label) =>
          spans.splice(
            spans.findIndex((span) => span.label === label),
            1,
          )[0],
      );
    });
  }
}
