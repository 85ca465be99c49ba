import { argumentProblems, withPins } from '#libs/arguments';
import type { Problem, Tool } from '#libs/contracts';
import type { Json, JsonObject } from '#libs/json';
import type { Sample } from '#libs/trusted-worker';
import { Report } from './report.js';
import { WorkerSamplesFile } from './schema/trusted-worker.js';
import { yamlOf } from './sources.js';
import { didYouMean } from './words.js';
import { checkShape } from './yaml/shape.js';

/** The samples in `text`, for the `tools` of one trusted worker. */
export function workerSamplesOf(
  file: string,
  text: string,
  tools: Tool[],
): { samples: Sample[]; problems: Problem[] } {
  const sources = { [file]: text };
  const report = new Report(sources);
  const root = yamlOf(sources, file, report);
  const written = (root && checkShape(root, WorkerSamplesFile)?.samples) ?? [];
  const names = tools.map(({ id, connection }) => id.slice(connection.length + 1));
  const samples = written.flatMap((sample, at): Sample[] => {
    const place = root?.at('samples', at);
    const tool = tools.find(({ id }) => id === sample.tool) ?? tools[names.indexOf(sample.tool)];
    if (!tool) {
      place?.at('tool').problem(`the connection has no such tool${didYouMean(sample.tool, names)}`);
      return [];
    }
    const args = (sample.arguments ?? {}) as JsonObject;
    for (const problem of argumentProblems(tool, args)) place?.at('arguments').problem(problem);
    const steps = sample.steps.map(({ request, headers, json, ...answer }) => {
      const named = Object.entries(headers ?? {}).map(
        ([name, value]) => [name.toLowerCase(), value] as const,
      );
      return {
        request,
        answer: { ...answer, headers: Object.fromEntries(named), json: json as Json | undefined },
      };
    });
    return [{ tool, arguments: withPins(tool, args), steps, result: sample.result as Json | undefined }];
  });
  return { samples, problems: report.listed().problems };
}
