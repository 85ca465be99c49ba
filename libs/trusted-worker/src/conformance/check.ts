import { Breach } from '../address.js';
import { Dialogue } from '../dialogue.js';
import { followSample } from './samples.js';
import { RECEIPT_ID, run, type Sample, type Subject } from './subject.js';
import { tokenTrialsOf, type Trial } from './tokens.js';

export type { Post, Sample } from './subject.js';

/** It passed unless it has a `fault`. */
export interface Check {
  name: string;
  fault?: string;
}

/** Holds a running worker to the protocol, and to the connection that was reviewed. There must be a sample. */
export async function checkWorker(subject: Subject, samples: [Sample, ...Sample[]]): Promise<Check[]> {
  const { connection, tools } = subject;
  const checks: Check[] = [];
  const passes = async ([name, attempt]: Trial): Promise<boolean> => {
    try {
      await attempt();
      checks.push({ name });
      return true;
    } catch (error) {
      if (!(error instanceof Breach)) throw error;
      checks.push({ name, fault: `the worker ${error.message}` });
      return false;
    }
  };

  const [first] = samples;
  const question = new Dialogue(connection, first.tool, RECEIPT_ID, first.arguments).question();
  for (const [at, trial] of tokenTrialsOf(subject, question).entries()) {
    // A worker that refuses everything would pass the rest.
    if (!(await passes(trial)) && at === 0) return checks;
  }
  await passes([
    'gives an error for a tool that it lacks',
    async () => {
      const tool = { ...first.tool, id: `${connection.name}.no-such-tool` };
      const { end } = await run(subject, { ...first, tool }, () => undefined);
      if (end.kind !== 'error') throw new Breach('ran it');
    },
  ]);

  const later: Trial[] = [];
  for (const [at, sample] of samples.entries()) {
    const label = `sample ${at + 1}, ${sample.tool.id}`;
    await passes([
      `${label}: follows it, within the bounds and hosts`,
      async () => {
        for (const [name, attempt] of await followSample(subject, sample))
          later.push([`${label}: ${name}`, attempt]);
      },
    ]);
  }
  for (const trial of later) await passes(trial);

  const unsampled = tools
    .filter((tool) => !samples.some((sample) => sample.tool === tool))
    .map(({ id }) => id);
  const fault = unsampled.length > 0 ? `there is none for ${unsampled.join(', ')}` : undefined;
  return [...checks, { name: 'every tool has a sample', fault }];
}
