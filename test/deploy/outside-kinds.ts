// Not KEDA's or the Prometheus Operator's own definitions: only the fields of theirs that k8s/ uses, written out here.

const text = { type: 'string' };
const count = { type: 'integer' };
const texts = { type: 'object', additionalProperties: text };
const list = (items) => ({ type: 'array', items });
const object = (properties, required = Object.keys(properties)) => ({ type: 'object', properties, required });

function definition(group, version, kind, spec) {
  const plural = `${kind.toLowerCase()}s`;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [
        { name: version, served: true, storage: true, schema: { openAPIV3Schema: object({ spec }) } },
      ],
    },
  };
}

const redisStreams = object(
  {
    stream: text,
    consumerGroup: text,
    lagCount: text,
    activationLagCount: text,
    pendingEntriesCount: text,
    streamLength: text,
  },
  ['stream'],
);

const alertRule = object({ alert: text, expr: text, for: text, labels: texts, annotations: texts }, ['expr']);

export const OUTSIDE_KINDS = [
  definition(
    'keda.sh',
    'v1alpha1',
    'ScaledObject',
    object({
      scaleTargetRef: object({ name: text }),
      minReplicaCount: count,
      maxReplicaCount: count,
      triggers: list(
        object({
          type: { ...text, enum: ['redis-streams', 'redis-cluster-streams'] },
          authenticationRef: object({ name: text }),
          metadata: redisStreams,
        }),
      ),
    }),
  ),
  definition(
    'keda.sh',
    'v1alpha1',
    'TriggerAuthentication',
    object({ secretTargetRef: list(object({ parameter: text, name: text, key: text })) }),
  ),
  definition(
    'monitoring.coreos.com',
    'v1',
    'ServiceMonitor',
    object({
      selector: object({ matchLabels: texts }),
      endpoints: list(object({ port: text, path: text, interval: text })),
    }),
  ),
  definition(
    'monitoring.coreos.com',
    'v1',
    'PrometheusRule',
    object({ groups: list(object({ name: text, rules: list(alertRule) })) }),
  ),
];
