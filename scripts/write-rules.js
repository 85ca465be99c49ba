// Wraps the alert rules in a PrometheusRule, since kustomize cannot read a file into a resource.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const root = join(import.meta.dirname, '..');
const rules = await readFile(join(root, 'telemetry/alerts.yml'), 'utf8');
await writeFile(
  join(root, 'k8s/components/monitoring/rules.yaml'),
  `# Written by "npm run rules" from telemetry/alerts.yml.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: counterfoil
spec:
${rules.slice(rules.search(/^groups:/m)).replace(/^(?=.)/gm, '  ')}`,
);
