import { z } from 'zod';
import { HeaderName, secret } from './auth.js';
import { OpenApiConnection } from './open-api.js';
import { Overlay } from './overlay.js';
import { FormatVersion, named, section } from './parts.js';

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'] as const;

const { name, body_encoding, graphql, ...overlay } = Overlay.shape;

export const WorkerTool = section({
  ...overlay,
  description: overlay.description.unwrap().describe('What the agent is told of the tool.'),
  input: z.record(z.string(), z.unknown()).describe('A JSON Schema of its arguments, of type object.'),
  read_only: overlay.read_only.describe('The worker may plan only reads for it, so it is safe to run twice.'),
});

export const WorkerAddress = section({
  url: z.string().max(2048).describe('Where dispatch posts its questions.'),
  signing_key: secret.describe(
    'The name of a secret that holds a key from "counterfoil connectors worker-key".',
  ),
  allow_private: z.boolean().optional().describe('Allows the worker a loopback or private address.'),
});

const { hosts, risk, auth, allow_private, timeout, headers, webhook, pin, hide } = OpenApiConnection.shape;

export const TrustedWorkerConnection = section({
  target: z.literal('worker'),
  custody: z
    .literal('gateway', "a trusted worker's secret is always in the gateway's vault")
    .optional()
    .describe("Who holds the vendor's secret."),
  base_url: z.string().max(2048).describe("The vendor's. A path that the worker plans is added to this URL."),
  hosts: hosts.describe('Other hosts that the worker may plan requests to.'),
  risk,
  auth,
  allow_private: allow_private.describe('Allows the vendor a loopback or private address.'),
  timeout: timeout.describe('How long a whole sequence may take. 30s by default, and at most 50s.'),
  headers,
  webhook,
  pin,
  hide,
  worker: WorkerAddress.describe('The service that plans each request.'),
  reviewer: z
    .string()
    .trim()
    .min(1)
    .max(200)
    .describe("Who has reviewed the worker's code, and answers for it."),
  methods: z.array(z.enum(METHODS)).min(1).max(METHODS.length).describe('Those that the worker may plan.'),
  read_posts: z
    .array(z.string().regex(/^(\/[\w.~:@-]*)+$/, 'expected a path such as /search'))
    .max(64)
    .optional()
    .describe('Paths after base_url at which a POST changes nothing, whatever its body.'),
  allow_headers: z
    .array(HeaderName)
    .max(256)
    .optional()
    .describe('What the worker may set besides Accept and Content-Type: names, or prefixes that end in *.'),
  show_headers: z
    .array(HeaderName)
    .max(32)
    .optional()
    .describe("The vendor's headers that the worker sees, besides Link, Location, ETag and Retry-After."),
  trust: z
    .literal('allow_connector_attested')
    .optional()
    .describe("Lets the worker's result verify an effect. It can never contradict one."),
  tools: z
    .record(name.unwrap(), WorkerTool)
    .refine((tools) => Object.keys(tools).length > 0, 'must have a tool')
    .describe("The worker's tools, by the names that it knows them by."),
});

const SampleStep = section({
  request: z.string().optional().describe('What the worker must plan, such as GET /repos/acme/site.'),
  status: z.int().min(200).max(599).default(200),
  headers: named(HeaderName, z.string()),
  json: z.unknown().optional(),
  text: z.string().optional(),
  base64: z.base64().optional(),
});

export const WorkerSamplesFile = section({
  version: FormatVersion,
  samples: z
    .array(
      section({
        tool: z.string(),
        arguments: named(z.string(), z.unknown()),
        steps: z.array(SampleStep).describe("The vendor's answer to each request, in order."),
        result: z.unknown().optional().describe('What the worker must make of them.'),
      }),
    )
    .min(1)
    .max(200),
});
